#pragma once

#include "host/guard.hpp"
#include "host/tally.hpp"

namespace rigup::host {

/// Measures the large packages of the guard's root, or has dpkg remove them. A root with no dpkg has none.
Tally sweep_packages(const Guard& guard, Pass pass);

} // namespace rigup::host
