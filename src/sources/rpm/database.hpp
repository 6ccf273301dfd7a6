#pragma once

// Where a root keeps its record of installed rpms.
#include <array>

namespace rigup::rpm {

inline constexpr std::array database_folders{"var/lib/rpm", "usr/lib/sysimage/rpm", "usr/share/rpm"};
inline constexpr const char* sqlite_file_name = "rpmdb.sqlite";
inline constexpr const char* berkeley_file_name = "Packages";

} // namespace rigup::rpm
