#pragma once

#include "base/machine.hpp"

#include <functional>

namespace rigup {

/// Calls `work` for 0..count-1, in that order, on up to `threads` threads, the caller's among them.
/// After a failure no further item is started, and the failure of the lowest item is thrown.
void parallel_for(size_t count, const std::function<void(size_t)>& work, size_t threads = core_count());

} // namespace rigup
