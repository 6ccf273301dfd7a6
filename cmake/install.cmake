# What `cmake --install` installs, which is also what a release holds. scripts/release makes the tree.
if(RIGUP_PINNED_ENVIRONMENT)
  # The same program, linked to find its libraries beside it.
  add_executable(rigup-portable src/main.cpp)
  target_link_libraries(rigup-portable PRIVATE rigup_cli)
  # The compiler's usual specs add the environment to the run path. These do not, but they forget the sysroot.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-sysroot OUTPUT_VARIABLE sysroot OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_link_options(rigup-portable PRIVATE -specs=builtin.specs "LINKER:--sysroot=${sysroot}")
  # The old kind of run path wins over LD_LIBRARY_PATH, which often holds other builds of the same libraries.
  target_link_options(rigup-portable PRIVATE LINKER:--disable-new-dtags -s)
  # Not lib/, which `pip install --target` drops.
  set_target_properties(rigup-portable PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../libexec/rigup")
  set(python "${RIGUP_PINNED_ENVIRONMENT}/bin/python")
  set(tree_arguments "$<TARGET_FILE:rigup-portable>" --bundle "${RIGUP_PINNED_ENVIRONMENT}")
else()
  # The libraries are the system's, or those of the environment that is installed into.
  set(python python3)
  set(tree_arguments "$<TARGET_FILE:rigup>")
endif()

list(JOIN tree_arguments "]] [[" tree_arguments)
string(CONFIGURE [=[
  string(RANDOM unique)
  set(tree "@PROJECT_BINARY_DIR@/tree-${unique}")
  execute_process(COMMAND [[@python@]] -BEsm release.tree "${tree}" [[@tree_arguments@]]
                  WORKING_DIRECTORY [[@PROJECT_SOURCE_DIR@/scripts]] COMMAND_ERROR_IS_FATAL ANY)
  # file(INSTALL) would take a file of the same second for up to date.
  set(ENV{CMAKE_INSTALL_ALWAYS} 1)
  # One by one, because installing a folder resets the modes of those that exist.
  file(GLOB_RECURSE files RELATIVE "${tree}" "${tree}/*")
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    file(INSTALL "${tree}/${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${folder}" USE_SOURCE_PERMISSIONS)
  endforeach()
  file(REMOVE_RECURSE "${tree}")
]=] install_tree @ONLY)
install(CODE "${install_tree}")
