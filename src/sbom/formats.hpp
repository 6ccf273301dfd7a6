#pragma once

#include "sbom/bill.hpp"

namespace rigup::sbom {

struct Format {
    std::string media_type;
    std::string file_name;
    std::string (*write)(const Bill&);
};

/// `spdx` is SPDX 2.3, and `cyclonedx` is CycloneDX 1.6. Both are JSON.
Format format_named(std::string_view name);

} // namespace rigup::sbom
