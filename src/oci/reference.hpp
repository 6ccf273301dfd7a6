#pragma once

#include "base/text.hpp"

namespace rigup::oci {

/// Where an image is: `REGISTRY/REPOSITORY[:TAG][@DIGEST]`, `oci:DIR[:TAG]` or `oci-archive:FILE[:TAG]`.
struct Reference {
    enum class Kind : uint8_t { registry, layout, archive };

    static Reference parse(std::string_view text);

    Kind kind = Kind::registry;
    /// Host and port, as credential files name it.
    std::string registry;
    /// Or the path of a layout or an archive.
    std::string repository;
    /// Empty when none was written.
    std::string tag;
    std::string digest;
};

void require_tag(std::string_view tag);
/// The hexadecimal part of `sha256:...`. Fails for anything else, so the result is safe in a path.
std::string hex_of(std::string_view digest);

} // namespace rigup::oci
