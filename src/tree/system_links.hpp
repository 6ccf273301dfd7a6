#pragma once

// The links that debs and rpms leave to their scripts.
#include "tree/root_tree.hpp"

namespace rigup {

/// Reads the calls of update-alternatives in the packages' scripts, and links each name to its best choice.
/// A name that the base has stays as it is.
void add_alternatives(std::span<const StoredPackage> packages, RootTree& root);

/// Completes CUDA_HOME, with cuDNN and NCCL in it, and /opt/rocm.
void add_toolkit_links(const Toolchain& toolchain, RootTree& root);

} // namespace rigup
