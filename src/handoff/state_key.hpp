#pragma once

#include "base/machine.hpp"
#include "lock/lock.hpp"

namespace rigup {

/// A digest of what the lock holds for one variant.
std::string lock_digest(const Toolchain& toolchain);

/// Digests of the variables that change what compilers make, with `places` taken out. ninja does not see them, and
/// CMake reads them only once, so neither would notice a change.
StringMap compiler_settings(const Variables& variables, const StringMap& places);

} // namespace rigup
