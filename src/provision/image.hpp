#pragma once

#include "base/compressor.hpp"
#include "provision/based_toolchain.hpp"

namespace rigup {

struct ImageOptions {
    Compression compression = Compression::zstd;
    /// In seconds since 1970.
    int64_t created = 0;
};

/// Leaves the image's own layers and documents in the blob cache.
oci::Image build_image(BasedToolchain& toolchain, const ImageOptions& options, const oci::BlobCache& blobs);

} // namespace rigup
