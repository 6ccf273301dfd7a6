#pragma once

#include "base/text.hpp"

namespace rigup {

/// One suite of a sources.list or a .sources file.
struct AptSource {
    Strings urls;
    /// Ends with a slash for a flat repository.
    std::string suite;
    Strings components;
    Strings architectures;
    /// Paths of keyrings, fingerprints, or a whole armoured key.
    std::string signed_by;
};

/// The enabled entries of binary packages. `file_name` tells the syntax.
std::vector<AptSource> parse_apt_sources(std::string_view file_name, std::string_view text);

/// `debian`, `ubuntu` and so on, if the entry is in one of a distribution's own files and is laid out as its archive.
std::string distribution_source_of(std::string_view file_name, std::string_view url);

} // namespace rigup
