#pragma once

#include "base/text.hpp"

namespace rigup {

/// The text of each file in recipes/ and images/, by name. Compiled in.
StringMap shipped_recipes();

} // namespace rigup
