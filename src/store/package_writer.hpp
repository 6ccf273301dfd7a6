#pragma once

#include "base/digest.hpp"
#include "store/stored_package.hpp"

#include <atomic>
#include <mutex>

namespace rigup {

/// Builds a stored package out of sight. It appears whole at `commit`, or is discarded.
class PackageWriter final : public ContentSink {
public:
    PackageWriter(ArtifactPtr artifact, const fs::path& staging_folder, std::atomic<size_t>& busy_threads);
    ~PackageWriter() override;

    Content write(Source& bytes, uint64_t size) override;
    void read(const Content& content, const Sink& sink) override;
    File scratch_file() override;
    std::atomic<size_t>& busy_threads() override { return busy_threads_; }
    StoredPackage commit(Package package, const fs::path& folder);

private:
    Content write_small(Source& bytes, uint64_t size);
    Content write_big(Source& bytes, uint64_t size);
    void flush_pack();
    void find_placeholders(Entry& entry);
    std::vector<BlobStamp> stamps() const;

    StoredPackage staged_;
    std::atomic<size_t>& busy_threads_;
    std::atomic<uint64_t> unpacked_ = 0;
    std::atomic<uint32_t> big_files_ = 0;
    std::mutex pack_mutex_;
    File pack_;
    std::string pack_buffer_;
    uint64_t pack_size_ = 0;
    Checksum pack_checksum_;
};

} // namespace rigup
