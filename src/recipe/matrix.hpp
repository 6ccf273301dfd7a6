#pragma once

#include "base/platform.hpp"
#include "base/yaml.hpp"

namespace rigup {

struct Target {
    Platform platform;
    StringMap variant;

    auto operator<=>(const Target&) const = default;
};

/// Every platform and variant of a recipe, by GitHub Actions' rules, in written order.
std::vector<Target> expand_matrix(const Yaml& recipe);

/// The keys that any of the targets has.
Strings matrix_keys(const std::vector<Target>& targets);

/// Whether the conditions of an entry of `when` hold.
bool applies_to(const Yaml& conditional, const Target& target, const Strings& known_keys);

} // namespace rigup
