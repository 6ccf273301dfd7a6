#pragma once

#include "base/machine.hpp"
#include "host/guard.hpp"
#include "host/tally.hpp"

namespace rigup::host {

/// Measures or removes the images that no container uses, through the engine whose socket is in the guard's root.
/// DOCKER_HOST and Docker's contexts are ignored: they may name another machine.
Tally sweep_images(const Guard& guard, const Variables& variables, Pass pass);

} // namespace rigup::host
