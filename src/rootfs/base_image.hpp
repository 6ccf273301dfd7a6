#pragma once

#include "oci/registry.hpp"
#include "rootfs/root_index.hpp"
#include "store/cache.hpp"

namespace rigup {

/// A base that is pinned by digest. Fetches its layers only when something must be read from them.
class BaseImage : Immovable {
public:
    /// With an empty `digest`, takes the one that `reference` has now.
    BaseImage(const std::string& reference, const std::string& digest, const Platform& platform, Cache cache,
              Http& http, const Variables& variables);

    const oci::Reference& reference() const { return reference_; }
    const oci::Image& image() const { return image_; }
    oci::ImageSource& source() const { return *source_; }
    const oci::BlobCache& blobs() const { return blobs_; }

    /// The layers' files in the cache, the lowest first.
    std::vector<fs::path> layer_files();
    const RootIndex& index();
    /// The root, unpacked in the cache. Nothing may write to it.
    fs::path root();

private:
    std::string failure_;
    oci::Reference reference_;
    Cache cache_;
    Reporter& reporter_;
    oci::BlobCache blobs_;
    std::unique_ptr<oci::ImageSource> source_;
    oci::Image image_;
    std::unique_ptr<RootIndex> index_;
};

} // namespace rigup
