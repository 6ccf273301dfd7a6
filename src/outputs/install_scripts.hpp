#pragma once

#include "base/process.hpp"
#include "base/reporter.hpp"
#include "outputs/prefix_state.hpp"

namespace rigup {

/// Where a prefix's programs run: on this machine, or in a sandbox that shows the prefix at another path.
struct Venue {
    /// The path that they see the prefix at.
    std::string prefix;
    /// What they start from.
    Variables variables;
    std::function<Outcome(const Command&)> run = run_command;
    /// Differs between venues in which they may have different effects.
    std::string identity;
};

/// Runs the pending scripts in order, saving the state after each, so that only a failed one runs again.
/// What a script changes in installed files is recorded as theirs, not as the user's edit.
void run_install_scripts(const fs::path& prefix, PrefixState& state, const Venue& venue, Reporter& reporter);

} // namespace rigup
