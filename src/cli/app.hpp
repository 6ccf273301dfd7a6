#pragma once

#include "base/text.hpp"

namespace rigup::cli {

/// Runs one command line. Ends the process, or returns its exit status.
int run_app(const Strings& words);

} // namespace rigup::cli
