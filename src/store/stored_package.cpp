#include "store/stored_package.hpp"

#include "base/machine.hpp"
#include "base/record_file.hpp"

namespace rigup {
namespace {

struct Manifest {
    /// The boot in which the files were written, or empty once they are known to have reached the disk.
    std::string unsynced_boot;
    std::vector<BlobStamp> stamps;
    Package package;

    auto fields(this auto& self) { return std::tie(self.unsynced_boot, self.stamps, self.package); }
};

void apply_stamp(const File& blob, const BlobStamp& stamp) {
    blob.set_mode(stamp.mode);
    blob.set_mtime(stamp.mtime);
}

bool is_intact(const fs::path& path, const BlobStamp& stamp, bool must_rehash) {
    const auto status = status_of(path);
    if (!status || status->type != FileStatus::Type::file || status->size != stamp.size) {
        return false;
    }
    const bool looks_untouched = status->mtime_ns == stamp.mtime * nanoseconds_per_second && status->mode == stamp.mode;
    if (looks_untouched && !must_rehash) {
        return true;
    }
    const File blob = File::read_only(path);
    if (FileSource bytes(blob); checksum_of(bytes) != stamp.checksum) {
        return false;
    }
    if (!looks_untouched) {
        apply_stamp(blob, stamp);
    }
    return true;
}

} // namespace

fs::path StoredPackage::blob_path(uint32_t blob) const {
    return folder / (blob == 0 ? "pack" : std::to_string(blob));
}

std::string StoredPackage::read(const Content& content) const {
    return File::read_only(blob_path(content.blob)).read_range(content.offset, content.size);
}

DamagedPackage::DamagedPackage(const StoredPackage& stored)
    : Error("the cached copy of {} is damaged", stored.artifact->title()) {
    remove_tree(stored.folder / "manifest");
}

std::optional<StoredPackage> open_stored_package(const ArtifactPtr& artifact, const fs::path& folder) {
    auto manifest = load_record<Manifest>(folder / "manifest");
    if (!manifest) {
        return std::nullopt;
    }
    StoredPackage stored{artifact, folder};
    const bool has_rebooted = !manifest->unsynced_boot.empty() && manifest->unsynced_boot != boot_id();
    for (const auto& stamp : manifest->stamps) {
        if (!is_intact(stored.blob_path(stamp.blob), stamp, has_rebooted)) {
            return std::nullopt;
        }
    }
    if (has_rebooted) {
        manifest->unsynced_boot.clear();
        save_record(folder / "manifest", *manifest);
    }
    stored.package = std::move(manifest->package);
    return stored;
}

void seal_stored_package(const StoredPackage& stored, const std::vector<BlobStamp>& stamps) {
    for (const auto& stamp : stamps) {
        apply_stamp(File::read_only(stored.blob_path(stamp.blob)), stamp);
    }
    const std::string boot = boot_id();
    save_record(stored.folder / "manifest", std::tie(boot, stamps, stored.package));
}

} // namespace rigup
