#pragma once

#include "tree/tree.hpp"

namespace rigup {

/// The nodes of one layer, sorted. Their folders are implied.
using LayerNodes = std::vector<const Node*>;

/// Whether a package is worth a layer whose digest depends on that package alone.
bool deserves_own_layer(const Artifact& artifact);

/// Splits a tree into at most `most` layers so that a small change touches few of them: big packages alone,
/// small ones in groups chosen by their names, and what is generated last.
std::vector<LayerNodes> plan_layers(const Tree& tree, size_t most);

} // namespace rigup
