#pragma once

#include "outputs/prefix.hpp"
#include "provision/fetcher.hpp"

namespace rigup {

struct InstallOptions {
    bool run_scripts = true;
    bool repair = false;
    /// See Prefix::Goal.
    bool thorough = false;
    Venue venue;
    /// The variables for building sdists, once all else is installed.
    std::function<Variables()> build_variables;
};

struct Installed {
    /// Keeps the prefix as it is.
    FileLock in_use;
    /// What was put in, with built wheels for sdists. Empty when there was nothing to do.
    Artifacts artifacts;
};

/// The same for two lists of packages just when they install the same files.
std::string identity_of(const Artifacts& packages);

/// Makes the prefix match the toolchain.
Installed install(const Toolchain& toolchain, Prefix& prefix, const InstallOptions& options, Fetcher& fetcher);

} // namespace rigup
