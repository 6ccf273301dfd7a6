#pragma once

#include "provision/fetcher.hpp"

// A toolchain for other installers, with this machine's addresses and no credentials.

namespace rigup {

/// For `conda create --file`.
std::string export_conda_explicit(const Toolchain& toolchain, Fetcher& fetcher);
/// PEP 751.
std::string export_pylock(const Toolchain& toolchain, Fetcher& fetcher);
/// For `pip install --no-deps -r`.
std::string export_requirements(const Toolchain& toolchain, Fetcher& fetcher);

} // namespace rigup
