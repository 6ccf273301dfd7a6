#pragma once

#include "oci/registry.hpp"

namespace rigup::oci {

struct Attachment {
    std::string media_type;
    std::string file_name;
    std::string text;
};

/// Stores a document as a referrer of the manifest `subject`, which stays as it is. Attaching the same document
/// again changes nothing. Returns the digest of the referrer's manifest.
std::string attach(const Descriptor& subject, const Attachment& attachment, const BlobCache& blobs, Registry& registry);

} // namespace rigup::oci
