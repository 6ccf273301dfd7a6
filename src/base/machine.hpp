#pragma once

#include "base/text.hpp"

#include <cstdint>
#include <string>

namespace rigup {

/// Environment variables.
using Variables = StringMap;

Variables process_variables();
/// Whether a variable such as CI is set to something that means yes.
bool is_enabled(const Variables& variables, std::string_view name);

/// The cores that this process may run on.
size_t core_count();
/// The same, less what a cgroup's quota withholds.
size_t core_quota();
/// Within the cgroup's limit.
uint64_t memory_size();
/// Changes at each start of the machine, when writes that had not reached the disk may be lost.
std::string boot_id();
bool is_root();

} // namespace rigup
