#pragma once

#include "import/machine.hpp"

namespace rigup::importing {

/// Plays a step that `uses` a published action. `with` is a map.
void play_action(Machine& machine, const std::string& uses, const Value& with);

} // namespace rigup::importing
