#pragma once

#include "tree/root_tree.hpp"

namespace rigup {

/// Adds toolchain.cmake and a pkg-config that see only the sysroot. Both find it from their own place.
void add_sysroot_settings(const Platform& platform, RootTree& root);

} // namespace rigup
