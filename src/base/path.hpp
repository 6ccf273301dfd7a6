#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace rigup {

/// A path from an archive, without `.` or doubled slashes. Fails when it is absolute or has a `..`.
std::string safe_relative_path(std::string_view path);

/// Empty for a path of one name.
std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
/// Follows symlinks as the kernel would inside a root, and returns a path relative to it. `target_of` gives a
/// symlink's target, and an empty text for anything else. What does not exist is taken as it is written.
std::string resolve_in_root(std::string_view path, const std::function<std::string(const std::string&)>& target_of);
/// Either part may be empty.
std::string join_path(std::string_view folder, std::string_view name);

} // namespace rigup
