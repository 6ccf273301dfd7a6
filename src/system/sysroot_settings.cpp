#include "system/sysroot_settings.hpp"

#include "base/path.hpp"

namespace rigup {
namespace {

constexpr std::string_view cmake_template =
    R"cmake(# cmake --toolchain THIS_FILE builds against the sysroot that it lies in.
set(CMAKE_SYSROOT "${CMAKE_CURRENT_LIST_DIR}")

if(NOT CMAKE_HOST_SYSTEM_PROCESSOR STREQUAL "@PROCESSOR@")
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR @PROCESSOR@)
  set(CMAKE_C_COMPILER_TARGET @PROCESSOR@-linux-gnu)
  set(CMAKE_CXX_COMPILER_TARGET @PROCESSOR@-linux-gnu)
  if(NOT "$ENV{CC}" MATCHES "@PROCESSOR@|clang")
    find_program(CMAKE_C_COMPILER NAMES @PROCESSOR@-conda-linux-gnu-gcc @PROCESSOR@-linux-gnu-gcc clang)
  endif()
  if(NOT "$ENV{CXX}" MATCHES "@PROCESSOR@|clang")
    find_program(CMAKE_CXX_COMPILER NAMES @PROCESSOR@-conda-linux-gnu-g++ @PROCESSOR@-linux-gnu-g++ clang++)
  endif()
else()
  list(APPEND CMAKE_FIND_ROOT_PATH $ENV{RIGUP_PREFIX})
endif()
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)

# A compiler may have a C library of its own, or not know the sysroot's folders.
set(sysroot_flags "@LINKER_FLAGS@")
foreach(folder @LIBRARY_FOLDERS@)
  set(folder "${CMAKE_SYSROOT}/${folder}")
  string(APPEND sysroot_flags " \"-B${folder}\" \"-Wl,-rpath-link,${folder}\"")
endforeach()
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "${sysroot_flags}")
endforeach()
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " @PROGRAM_FLAGS@")
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT "@COMPILER_FLAGS@")
endforeach()

set(PKG_CONFIG_EXECUTABLE "${CMAKE_SYSROOT}/pkg-config")
)cmake";

constexpr std::string_view pkg_config_template = R"sh(#!/bin/sh
# pkg-config for the sysroot that this file lies in. Name it as PKG_CONFIG.
root=$(cd "$(dirname "$0")" && pwd)
unset PKG_CONFIG_PATH
export PKG_CONFIG_SYSROOT_DIR="$root"
export PKG_CONFIG_LIBDIR="$root/usr/lib/@PROCESSOR@-linux-gnu/pkgconfig:$root/usr/lib64/pkgconfig:$root/usr/lib/pkgconfig:$root/usr/share/pkgconfig"
IFS=:
for folder in $PATH; do
  # conda's pkg-config is a script that adds the host's folders, and pkg-config.bin is the program.
  for program in "$folder/pkg-config.bin" "$folder/pkgconf" "$folder/pkg-config"; do
    if [ -x "$program" ] && ! [ "$program" -ef "$0" ]; then
      exec "$program" "$@"
    fi
  done
done
echo "there is no pkg-config on PATH" >&2
exit 127
)sh";

} // namespace

void add_sysroot_settings(const Platform& platform, RootTree& root) {
    const std::string multiarch = fmt::format("{}-linux-gnu", platform.processor);
    Strings folders{"usr/lib/" + multiarch, "lib/" + multiarch, "usr/lib64", "lib64"};
    std::erase_if(folders, [&](const auto& folder) { return root.index().find(folder) == nullptr; });
    const auto has_library = [&](std::string_view name) {
        return std::ranges::any_of(
            folders, [&](const auto& folder) { return root.index().find(join_path(folder, name)) != nullptr; });
    };
    const bool has_multiarch_headers = root.index().find("usr/include/" + multiarch) != nullptr;
    const StringMap values{
        {"@PROCESSOR@", std::string(platform.processor)},
        {"@LIBRARY_FOLDERS@", join(folders, " ")},
        // The compiler's own C++ library is newer than those of the machines that the sysroot stands for.
        {"@LINKER_FLAGS@", has_library("libstdc++.so.6") ? "" : "-static-libstdc++"},
        {"@PROGRAM_FLAGS@", has_library("libgcc_s.so.1") ? "" : "-static-libgcc"},
        {"@COMPILER_FLAGS@",
         has_multiarch_headers ? fmt::format(R"(-idirafter \"${{CMAKE_SYSROOT}}/usr/include/{}\")", multiarch) : ""}};
    for (const auto& [path, form, mode] :
         {std::tuple("toolchain.cmake", cmake_template, 0644U), std::tuple("pkg-config", pkg_config_template, 0755U)}) {
        std::string text(form);
        for (const auto& [name, value] : values) {
            text = replace_all(text, name, value);
        }
        root.put({.path = path, .mode = mode}, std::move(text));
    }
}

} // namespace rigup
