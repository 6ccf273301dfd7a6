#pragma once

#include "tree/merger.hpp"

// Files and links that no archive has.

namespace rigup {

/// The slots of the paths that a package asked for.
using Placed = std::vector<const Node*>;

Node generated_file(std::string path, std::string content, const StoredPackage* owner, uint32_t mode = 0644);

/// conda-meta/NAME-VERSION-BUILD.json, by which conda's own tools see the package (CEP 32).
Node conda_record(const StoredPackage& package, const Placed& placed);

Node entry_point_script(const EntryPoint& point, const StoredPackage& owner, const Placement& placement);

/// INSTALLER, and a RECORD that lists what was installed and where.
void add_wheel_records(const StoredPackage& package, Placed placed, const Placement& placement, Merger& merger);

/// Moves what NVIDIA's archives keep at their top, where components would collide. False drops the node.
bool place_redist_node(Node& node, const Placement& placement);

/// Makes the prefix a CUDA_HOME as NVIDIA's installer lays it out, wherever the toolkit came from.
void add_cuda_home_links(const Platform& platform, Merger& merger);

/// conda names its compilers and binutils after their target only, and builds look for `gcc` and `ar`.
void add_compiler_links(const Platform& platform, Merger& merger);

} // namespace rigup
