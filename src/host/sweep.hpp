#pragma once

#include "host/guard.hpp"
#include "host/tally.hpp"

namespace rigup::host {

/// Measures or removes the files and trees at `paths`, which lie under the guard's root, on many threads.
/// Follows no link, also on the way to a path, and enters no mount inside one or inside a mounted image.
/// An absent path is fine.
/// What can't be removed is in the tally's failures, and stops nothing else.
Tally sweep(const std::vector<fs::path>& paths, const Guard& guard, Pass pass);

} // namespace rigup::host
