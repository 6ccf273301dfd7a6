#pragma once

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/package.hpp"
#include "lock/lock.hpp"

namespace rigup {

/// Files of this size or more are kept whole, so that prefixes can share them; the rest go into one pack.
inline constexpr uint64_t big_file_size = 256 * kibibyte;

/// A verified, unpacked artifact: a folder with a manifest, a pack and numbered big files.
struct StoredPackage {
    ArtifactPtr artifact;
    fs::path folder;
    Package package;

    fs::path blob_path(uint32_t blob) const;
    std::string read(const Content& content) const;
};

/// Thrown by a reader that finds damage which left sizes and times as they were. Withdraws the package from the
/// store, so that asking for it again fetches it.
struct DamagedPackage : Error {
    explicit DamagedPackage(const StoredPackage& stored);
};

/// Nothing when the package is absent, or when one of its files is no longer what was unpacked.
std::optional<StoredPackage> open_stored_package(const ArtifactPtr& artifact, const fs::path& folder);

/// How a file of the store looked when it was written.
struct BlobStamp {
    uint32_t blob = 0;
    uint32_t mode = 0;
    uint64_t size = 0;
    int64_t mtime = 0;
    uint64_t checksum = 0;

    auto fields(this auto& self) { return std::tie(self.blob, self.mode, self.size, self.mtime, self.checksum); }
};

/// Gives the blobs their modes and times, and writes the manifest.
void seal_stored_package(const StoredPackage& stored, const std::vector<BlobStamp>& stamps);

} // namespace rigup
