#pragma once

#include "recipe/recipe.hpp"

namespace rigup {

/// What the keys python, gcc, cuda and glibc come to, with the recipe's own conda packages.
struct Requests {
    /// Empty unless the platform is Linux.
    std::string glibc;
    /// From each of conda's virtual packages to its version.
    StringMap virtual_packages;
    std::vector<Wanted> conda;
    /// A metapackage that is not installed, but whose pins hold.
    std::optional<Wanted> conda_release;
    std::vector<RedistRequest> redist;
};

/// Checks the recipe against what rigup knows of the toolkits. Needs no network.
/// `base_glibc` is empty when there is no base, or it has not been read yet.
Requests plan_requests(const Recipe& recipe, const std::string& base_glibc = "");

/// conda-forge's newest sysroot that is no newer than `glibc`.
Wanted conda_sysroot(const Recipe& recipe, const std::string& glibc);

/// For a toolkit's `from`.
inline bool is_distribution_source(const Written& from) {
    return from.text == "apt" || from.text == "dnf";
}

/// Whether the prefix gets a GCC from conda.
bool provides_gcc(const Recipe& recipe);

} // namespace rigup
