#include "oci/push.hpp"

#include "base/parallel.hpp"

#include <atomic>

namespace rigup::oci {
namespace {

constexpr size_t parallel_uploads = 6;

} // namespace

uint64_t push(const Publication& publication, const Strings& tags, const std::map<std::string, Borrowed>& borrowed,
              const BlobCache& blobs, Registry& registry, Reporter& reporter) {
    StringMap mountable;
    Strings mount_sources;
    for (const auto& [digest, base] : borrowed) {
        if (base.reference->registry == registry.reference().registry) {
            mount_sources.push_back(mountable[digest] = base.reference->repository);
        }
    }
    registry.prepare_push(mount_sources);

    const auto all = publication.blobs();
    uint64_t total = 0;
    for (const auto& blob : all) {
        total += blob.size;
    }
    Progress progress(reporter, "Pushing", total);
    std::atomic<uint64_t> uploaded = 0;
    const auto send = [&](size_t i) {
        const Descriptor& blob = all[i];
        const std::string from = value_of(mountable, blob.digest);
        if (!registry.has_blob(blob) && (from.empty() || !registry.mount_blob(blob, from))) {
            if (const auto base = borrowed.find(blob.digest); base != borrowed.end()) {
                blobs.require({blob}, *base->second.source);
            }
            registry.upload_blob(blob, File::read_only(blobs.path_of(blob.digest)));
            uploaded += blob.size;
        }
        progress.advance(blob.size);
    };
    parallel_for(all.size(), send, parallel_uploads);

    if (publication.top.media_type == index_type) {
        for (const auto& image : publication.images) {
            registry.put_manifest(image.manifest.digest, image.manifest, blobs.read(image.manifest.digest));
        }
    }
    for (const auto& tag : tags) {
        registry.put_manifest(tag, publication.top, blobs.read(publication.top.digest));
    }
    return uploaded;
}

} // namespace rigup::oci
