#pragma once

#include "outputs/prefix.hpp"
#include "provision/fetcher.hpp"

namespace rigup {

struct InstallOptions {
    bool run_scripts = true;
    bool repair = false;
    /// See Prefix::Goal.
    bool thorough = false;
    /// What install scripts start from.
    Variables caller;
    /// The variables for building sdists, once all else is installed.
    std::function<Variables()> build_variables;
};

/// Makes the prefix match the toolchain. The returned lock keeps it so.
FileLock install(const Toolchain& toolchain, Prefix& prefix, const InstallOptions& options, Fetcher& fetcher);

} // namespace rigup
