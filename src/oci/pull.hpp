#pragma once

#include "oci/blob_cache.hpp"

namespace rigup::oci {

/// The digest of the manifest for `platform`. `name` is a tag or a digest, of a manifest or of an index.
std::string find_manifest(ImageSource& source, const std::string& name, const Platform& platform,
                          const BlobCache& blobs);

/// Asks the source only for what the cache lacks, and fetches no layer. Media types become OCI's.
Image load_image(ImageSource& source, const std::string& digest, const BlobCache& blobs);

} // namespace rigup::oci
