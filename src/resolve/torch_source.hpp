#pragma once

#include "resolve/job.hpp"
#include "sources/wheel/resolve.hpp"

namespace rigup {

/// Chooses torch's build, and adds it and its companions to the request. Notes the backend when it is known.
void request_torch(Job& job, wheel::Request& request, wheel::Pages& pages);

/// Once wheels are resolved: fails unless torch and its companions have a backend that the recipe accepts.
void confirm_torch(Job& job, Reporter& reporter);

} // namespace rigup
