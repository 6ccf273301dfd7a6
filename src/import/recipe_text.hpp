#pragma once

#include "import/outline.hpp"
#include "recipe/recipe.hpp"

namespace rigup::importing {

/// In quotes only where YAML needs them. `in_flow` is for inside [ ] or { }.
std::string yaml_text(std::string_view text, bool in_flow);

/// Each key has a comment that says where it is from; lines of `source` need no file name.
std::string recipe_text(const Outline& outline, const Origin& source);

/// "line 3" in `source`, and "FILE:3" elsewhere.
std::string place_of(const Origin& origin, const Origin& source);

/// Reads a recipe that has no `extends` as if it were in `file`.
std::vector<Recipe> load_recipe_text(std::string_view text, const fs::path& file);

} // namespace rigup::importing
