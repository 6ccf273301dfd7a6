#pragma once

#include "outputs/prefix_state.hpp"

namespace rigup {

/// How a node is recorded when it is not written, because the user's own file has its path.
OwnedPath expected_path(const Node& node, const Placement& placement);

/// Whether big files may be the store's own, read-only.
enum class Sharing : uint8_t { may_link, never_link };

/// Writes some of a tree's nodes into a folder that lacks their files, on all cores, and says what each became.
/// Checks first that the disk has room.
std::vector<OwnedPath> write_nodes(const std::vector<const Node*>& nodes, const Placement& placement,
                                   const fs::path& folder, Sharing sharing = Sharing::may_link);

} // namespace rigup
