#pragma once

#include "handoff/activation.hpp"

namespace rigup {

std::string format_for_sh(const EnvironmentChange& change);
std::string format_for_fish(const EnvironmentChange& change);

/// One entry of the files named by GITHUB_ENV and GITHUB_OUTPUT.
std::string github_assignment(std::string_view name, std::string_view value);

/// What to append to the files named by GITHUB_ENV and GITHUB_PATH.
struct GithubFiles {
    std::string env;
    std::string path;
    /// Variables that the runner does not let a step set, which are left out.
    Strings refused;
};
/// Folders put before `old_path` go to `path`, so that what later steps add to PATH survives.
GithubFiles format_for_github(const EnvironmentChange& change, const std::string& old_path);

} // namespace rigup
