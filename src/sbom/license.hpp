#pragma once

#include "base/text.hpp"

namespace rigup::sbom {

/// What a package declares, as a valid SPDX expression.
struct License {
    /// Empty when the package declares nothing.
    std::string expression;
    /// The package's own words for each LicenseRef in the expression.
    StringMap references;

    /// Other spellings of listed licences are recognised. Anything else becomes one LicenseRef, never a guess.
    static License parse(std::string_view declared);
    /// From the head of a METADATA or PKG-INFO file.
    static License of_python_metadata(std::string_view metadata);
    /// From a machine-readable debian/copyright. Nothing for one in free form.
    static License of_debian_copyright(std::string_view copyright);

    bool is_listed() const { return !expression.empty() && references.empty(); }
};

} // namespace rigup::sbom
