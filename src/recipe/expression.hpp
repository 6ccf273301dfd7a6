#pragma once

#include "base/text.hpp"

namespace rigup {

/// The value of a name such as `matrix.py`, or nothing to leave its expression in place.
using Lookup = std::function<std::optional<std::string>(std::string_view name)>;

/// Replaces each `${{ name }}`. What is put in is not looked at again.
std::string expand_expressions(std::string_view text, const Lookup& lookup);

} // namespace rigup
