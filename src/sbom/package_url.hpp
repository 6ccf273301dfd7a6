#pragma once

#include "lock/lock.hpp"
#include "oci/reference.hpp"

namespace rigup::sbom {

/// In canonical form. Qualifiers with no value are left out.
std::string package_url(std::string_view type_and_namespace, std::string_view name, std::string_view version,
                        const StringMap& qualifiers = {});
/// `distribution` is that of the root, such as `debian-12`, or empty.
std::string package_url(const Artifact& artifact, const std::string& distribution);
std::string package_url(const oci::Reference& image, const std::string& digest, const Platform& platform);

/// Where anyone can get the file, by the recipe's word or its vendor's. Empty where that depends on the machine.
std::string download_url(const Artifact& artifact);

} // namespace rigup::sbom
