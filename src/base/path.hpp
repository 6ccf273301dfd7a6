#pragma once

#include <string>
#include <string_view>

namespace rigup {

/// A path from an archive, without `.` or doubled slashes. Fails when it is absolute or has a `..`.
std::string safe_relative_path(std::string_view path);

/// Empty for a path of one name.
std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
/// Either part may be empty.
std::string join_path(std::string_view folder, std::string_view name);

} // namespace rigup
