#include "recipe/shipped.hpp"

namespace rigup {

StringMap shipped_recipes() {
    return {
#include "shipped_recipes.inc"
    };
}

} // namespace rigup
