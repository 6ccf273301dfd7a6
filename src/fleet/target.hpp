#pragma once

#include "lock/lock.hpp"
#include "recipe/recipe.hpp"

namespace rigup::fleet {

/// One platform and variant of a recipe, with what the lock says of it.
struct Target {
    const Recipe* recipe = nullptr;
    const Toolchain* toolchain = nullptr;
};

} // namespace rigup::fleet
