#pragma once

#include "base/yaml.hpp"

namespace rigup {

/// Checks a recipe's keys and shapes, lowercases the keys, and writes short forms out in full.
void normalize_recipe(Yaml& recipe);

/// Lays one normalized recipe over another: later values win, and package lists add up.
void merge_recipe(Yaml& base, Yaml overlay);

/// Applies one `--set KEY=VALUE`, which replaces even a list.
void override_key(Yaml& recipe, std::string_view assignment);

} // namespace rigup
