#pragma once

#include "oci/blob_cache.hpp"

namespace rigup::oci {

struct Layer {
    Descriptor blob;
    /// The digest of the tar before compression.
    std::string diff_id;

    auto fields(this auto& self) { return std::tie(self.blob, self.diff_id); }
};

/// What an image has beyond its base. Whatever is empty stays the base's.
struct Additions {
    Platform platform;
    std::vector<Layer> layers;
    /// All of them, the base's included.
    StringMap variables;
    StringMap labels;
    std::string user;
    std::string workdir;
    /// In seconds since 1970.
    int64_t created = 0;
};

/// Writes the config and the manifest. `base` may be empty.
Image assemble_image(const Image& base, const Additions& additions, const BlobCache& blobs);

/// With an index, even for one image, when `as_index` is set.
Publication publish_together(std::vector<Image> images, bool as_index, const BlobCache& blobs);

} // namespace rigup::oci
