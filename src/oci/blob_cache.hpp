#pragma once

#include "base/bulk_io.hpp"
#include "base/digest.hpp"
#include "base/pins.hpp"
#include "oci/image.hpp"

namespace rigup::oci {

/// Verified blobs, by digest.
///
/// A blob's mtime is made from the boot id. So a write to the blob and a restart, which may have lost data, both
/// show as a wrong time, and the blob is hashed again before it is used.
///
/// A blob that this object has found or added is not pruned for as long as the object lives.
class BlobCache {
public:
    explicit BlobCache(fs::path folder);

    /// A blob that is being written. It appears at `commit`, or not at all.
    class Writer : Immovable {
    public:
        Writer(const BlobCache& cache, uint64_t expected_size);
        void write(std::string_view bytes);
        /// Fails if `expected_digest` is given and is not the blob's.
        Descriptor commit(std::string media_type, const std::string& expected_digest = "");

    private:
        const BlobCache& cache_;
        StagedFile staged_;
        BulkWriter writer_;
        Sha256 hash_;
        uint64_t size_ = 0;
    };

    const fs::path& folder() const { return folder_; }
    bool has(const std::string& digest) const;
    fs::path path_of(const std::string& digest) const;
    std::string read(const std::string& digest) const;
    Descriptor add(std::string media_type, std::string_view bytes, const std::string& expected_digest = "") const;
    /// Waits for whoever else is fetching `what`, and keeps others waiting while the result lives.
    Pins claim(const std::string& what) const;
    /// Fetches, in parallel, those that are not there.
    void require(const std::vector<Descriptor>& blobs, ImageSource& source) const;

private:
    fs::path folder_;
    std::shared_ptr<const Pins> pins_;
    int64_t sound_mtime_;
};

} // namespace rigup::oci
