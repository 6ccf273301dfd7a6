#pragma once

// What packages say of themselves, in files that only the store has.
#include "sbom/license.hpp"
#include "store/stored_package.hpp"

#include <span>

namespace rigup::sbom {

/// For each package, its licence texts by their paths. A deb may take its own from another of `packages`.
std::vector<StringMap> license_texts(std::span<const StoredPackage> packages);

/// The lock's word for it, else that of its metadata or of the copyright file among its `texts`.
License declared_license(const StoredPackage& package, const StringMap& texts);

struct PythonDistribution {
    std::string name;
    std::string version;
    License license;
    /// A private copy inside another distribution.
    bool is_vendored = false;
};

/// What a conda package, a deb or an archive installs for Python, and what a wheel has vendored.
std::vector<PythonDistribution> distributions_inside(const StoredPackage& package);

} // namespace rigup::sbom
