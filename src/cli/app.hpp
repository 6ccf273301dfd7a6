#pragma once

#include "base/text.hpp"

namespace rigup::cli {

/// Runs one command line, and returns the exit status.
int run_app(const Strings& words);

} // namespace rigup::cli
