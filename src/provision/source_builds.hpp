#pragma once

#include "outputs/install_scripts.hpp"
#include "store/cache.hpp"
#include "store/stored_package.hpp"

namespace rigup {

/// Builds an sdist with what `python` has installed and nothing else. `output` appears with the wheel in it.
void build_wheel(const StoredPackage& sdist, const PythonLayout& python, const Venue& venue, const fs::path& output,
                 const Cache& cache, Reporter& reporter);

/// The wheel in `output`, as an artifact that the store can take.
ArtifactPtr built_wheel(const Artifact& sdist, const fs::path& output);

} // namespace rigup
