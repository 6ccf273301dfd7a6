#pragma once

#include "base/file.hpp"
#include "base/text.hpp"

namespace rigup {

/// This process's group for a controller such as `memory`, then each group above it that can be seen from here.
/// Works for cgroups v1 and v2.
std::vector<fs::path> cgroup_folders(std::string_view controller);

/// The words of one of the kernel's files; none when it is absent or unreadable.
Strings kernel_words(const fs::path& file);
/// The number after `name` in a file of names and numbers, such as memory.events.
std::optional<uint64_t> kernel_counter(const fs::path& file, std::string_view name);

} // namespace rigup
