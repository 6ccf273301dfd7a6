#pragma once

#include "base/file.hpp"
#include "base/machine.hpp"

namespace rigup {

/// From a source's name, or a folder in it such as `conda/conda-forge`, to the addresses to try in order.
using Addresses = std::map<std::string, Strings, std::less<>>;

/// What differs between machines.
struct Settings {
    /// From rigup's settings file, else from conda's, pip's and apt's.
    Addresses sources;
    /// The ones from rigup's own file.
    Strings named;
    /// A registry's repository, or empty.
    std::string remote_cache;

    static Settings load(const Variables& variables);
};

fs::path cache_directory(const Variables& variables);

Strings source_names();
/// Where each source is when no settings say.
Addresses default_addresses();

} // namespace rigup
