#pragma once

#include "outputs/prefix.hpp"
#include "provision/based_toolchain.hpp"

namespace rigup {

/// Whether the toolchain has a base, debs, rpms or conda's sysroot.
bool has_sysroot(const Toolchain& toolchain);

/// conda-forge's sysroot for the recipe's glibc, for a lock that has none.
Toolchain resolve_conda_sysroot(const Recipe& recipe, Fetcher& fetcher);

/// Makes `folder` the toolchain's sysroot, as `install` does a prefix.
void write_sysroot(BasedToolchain& based, Prefix& folder, bool repair);

} // namespace rigup
