#pragma once

#include "import/job.hpp"

namespace rigup::importing {

/// Reads an environment.yml as if it were a job with no steps.
PlayedJob play_environment_file(Checkout& checkout, const Document& document);

} // namespace rigup::importing
