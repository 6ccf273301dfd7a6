#pragma once

#include "base/machine.hpp"
#include "base/reporter.hpp"
#include "outputs/prefix_state.hpp"

namespace rigup {

/// Runs the pending scripts in order, saving the state after each, so that only a failed one runs again.
/// What a script changes in installed files is recorded as theirs, not as the user's edit.
void run_install_scripts(const fs::path& prefix, PrefixState& state, const Variables& variables, Reporter& reporter);

} // namespace rigup
