#pragma once

#include "outputs/prefix_state.hpp"

namespace rigup {

/// How a node is recorded when it is not written, because the user's own file has its path.
OwnedPath expected_path(const Node& node, const Placement& placement);

/// Writes some of a tree's nodes into an empty folder, on all cores, and says what each became.
/// Checks first that the disk has room.
std::vector<OwnedPath> write_nodes(const std::vector<const Node*>& nodes, const Placement& placement,
                                   const fs::path& folder);

} // namespace rigup
