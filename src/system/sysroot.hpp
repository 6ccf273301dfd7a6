#pragma once

#include "rootfs/base_image.hpp"
#include "tree/tree.hpp"

namespace rigup {

/// Whether a conda package is part of conda-forge's sysroot for the platform.
bool is_conda_sysroot_part(const Artifact& package, const Platform& platform);

/// A root to compile against, which works wherever its folder is moved. `packages` are in installation order: debs,
/// rpms or parts of conda's sysroot. `base` and `base_files` may be null. Points into both and into the packages.
Tree sysroot_tree(const Toolchain& toolchain, std::span<const StoredPackage> packages, BaseImage* base,
                  const StoredPackage* base_files);

} // namespace rigup
