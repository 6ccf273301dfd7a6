#pragma once

#include "net/downloads.hpp"
#include "oci/blob_cache.hpp"

namespace rigup {

/// Copies of locked files by their SHA-256, asked before the files' sources: a remote cache or a bundle.
/// Nothing from it is believed until its hash has matched.
class Depot : Immovable {
public:
    virtual ~Depot() = default;
    /// Consumes the downloads of which it has sound copies, and returns the others.
    virtual std::vector<Download> supply(std::vector<Download> downloads, Http& http) = 0;
    /// A manifest or a config, whose size is not known.
    virtual std::optional<std::string> document(const std::string& sha256) = 0;

    /// Adds a base's manifest and config to the blob cache. Nothing when neither place has them.
    std::optional<oci::Image> supply_documents(const std::string& digest, const oci::BlobCache& blobs);
    /// Adds those of the blobs that it has and the cache lacks.
    void supply_blobs(const std::vector<oci::Descriptor>& wanted, const oci::BlobCache& blobs, Http& http);
};

} // namespace rigup
