#pragma once

#include "lock/lock.hpp"
#include "recipe/project.hpp"

namespace rigup {

/// How the lock differs from what the recipe asks for, in sentences. Empty when it is up to date.
Strings reasons_to_relock(const Project& project, const Lock& lock);

} // namespace rigup
