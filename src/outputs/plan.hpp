#pragma once

#include "outputs/survey.hpp"

namespace rigup {

/// The difference between what a prefix has and a tree.
struct Plan {
    std::vector<const Node*> writes;
    /// The records of the tree's other nodes.
    std::vector<OwnedPath> unwritten;
    /// Content before its folder. A folder goes only if it is empty by then.
    Strings removals;
    /// The user's files that stand where the tree has, or had, another.
    Strings kept;
};

/// Changes nothing. `conditions` are those of `state.paths`. With `repair`, edited files are restored.
Plan plan_update(const fs::path& prefix, const PrefixState& state, const std::vector<Condition>& conditions,
                 const Tree& tree, bool repair);

} // namespace rigup
