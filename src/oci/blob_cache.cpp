#include "oci/blob_cache.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "oci/reference.hpp"

namespace rigup::oci {
namespace {

constexpr size_t parallel_pulls = 6;

} // namespace

BlobCache::BlobCache(fs::path folder)
    : folder_(std::move(folder)), pins_(std::make_shared<Pins>(folder_)),
      sound_mtime_(static_cast<int64_t>(checksum_of(boot_id()) % 1'000'000'000)) {
    make_directories(folder_);
}

BlobCache::Writer::Writer(const BlobCache& cache, uint64_t expected_size)
    : cache_(cache), staged_(cache.folder_ / "blob"), writer_(staged_.file(), expected_size) {}

void BlobCache::Writer::write(std::string_view bytes) {
    hash_.update(bytes);
    writer_.write(bytes);
    size_ += bytes.size();
}

Descriptor BlobCache::Writer::commit(std::string media_type, const std::string& expected_digest) {
    const std::string digest = "sha256:" + hash_.finish();
    if (!expected_digest.empty() && digest != expected_digest) {
        throw Error("{} is damaged: its content has the digest {}", expected_digest, digest);
    }
    writer_.finish();
    staged_.file().set_mode(0444);
    staged_.file().set_mtime(cache_.sound_mtime_);
    cache_.pins_->pin(hex_of(digest));
    staged_.commit_as(cache_.path_of(digest));
    note_use(cache_.path_of(digest));
    return {std::move(media_type), digest, size_};
}

fs::path BlobCache::path_of(const std::string& digest) const {
    return folder_ / hex_of(digest);
}

bool BlobCache::has(const std::string& digest) const {
    pins_->pin(hex_of(digest));
    note_use(path_of(digest));
    const auto status = status_of(path_of(digest));
    if (!status || status->mtime_ns == sound_mtime_ * nanoseconds_per_second) {
        return status.has_value();
    }
    const File file = File::read_only(path_of(digest));
    if (FileSource bytes(file); sha256_of(bytes) != hex_of(digest)) {
        return false;
    }
    file.set_mtime(sound_mtime_);
    note_use(path_of(digest));
    return true;
}

std::string BlobCache::read(const std::string& digest) const {
    return read_file(path_of(digest), largest_document);
}

Descriptor BlobCache::add(std::string media_type, std::string_view bytes, const std::string& expected_digest) const {
    Writer writer(*this, bytes.size());
    writer.write(bytes);
    return writer.commit(std::move(media_type), expected_digest);
}

Pins BlobCache::claim(const std::string& what) const {
    Pins held(folder_);
    held.own("fetching " + what);
    return held;
}

void BlobCache::require(const std::vector<Descriptor>& blobs, ImageSource& source) const {
    const auto fetch = [&](size_t i) {
        const Descriptor& blob = blobs[i];
        const Pins claimed = claim(blob.digest);
        if (has(blob.digest)) {
            return;
        }
        require_free_space(folder_, blob.size, "a layer of the base");
        Writer writer(*this, blob.size);
        uint64_t size = 0;
        source.read_blob(blob, [&](std::string_view bytes) {
            size += bytes.size();
            if (size > blob.size) {
                throw Error("{} is damaged: it is longer than its {} bytes", blob.digest, blob.size);
            }
            writer.write(bytes);
        });
        writer.commit(blob.media_type, blob.digest);
    };
    parallel_for(blobs.size(), fetch, parallel_pulls);
}

} // namespace rigup::oci
