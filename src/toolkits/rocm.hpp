#pragma once

#include "toolkits/requests.hpp"
#include "toolkits/system_requests.hpp"

namespace rigup {

/// Checks `rocm`, and adds what comes from conda.
void request_rocm(const Recipe& recipe, Requests& requests);
void request_system_rocm(const Recipe& recipe, const Distribution& distribution, SystemRequests& requests);

/// PYTORCH_ROCM_ARCH and its like for `rocm.arch`.
StringMap rocm_architecture_variables(const Recipe& recipe);

} // namespace rigup
