# Builds with the compiler and libraries that scripts/build puts in build/env.
get_filename_component(environment "${CMAKE_CURRENT_LIST_DIR}/../build/env" ABSOLUTE)

set(RIGUP_PINNED_ENVIRONMENT "${environment}")
set(CMAKE_CXX_COMPILER "${environment}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++")
set(CMAKE_CXX_COMPILER_LAUNCHER "${environment}/bin/ccache")
set(CMAKE_MAKE_PROGRAM "${environment}/bin/ninja" CACHE FILEPATH "")
set(PKG_CONFIG_EXECUTABLE "${environment}/bin/pkg-config" CACHE FILEPATH "")
set(CMAKE_PREFIX_PATH "${environment}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-B${environment}/bin -fuse-ld=mold -Wl,--as-needed")
