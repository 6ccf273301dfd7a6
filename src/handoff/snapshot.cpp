#include "handoff/snapshot.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/path.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace rigup {
namespace {

/// `device` is that of the folder above, or 0.
void record_tree(const fs::path& root, const std::string& name, uint64_t device, const Omissions& omissions,
                 Snapshot& snapshot) {
    using enum FileStatus::Type;
    const fs::path path = name.empty() ? root : root / name;
    const auto status = status_of(path);
    if (!status || status->type == other || path.filename() == ".git" || omissions.paths.contains(path) ||
        omissions.files.contains({status->device, status->inode})) {
        return;
    }
    FileRecord record{.mode = status->mode, .mtime_ns = status->mtime_ns};
    if (status->type == symlink) {
        record.kind = EntryKind::symlink;
        record.content = fs::read_symlink(path);
    } else if (access(path.c_str(), status->type == file ? R_OK : R_OK | X_OK) != 0) {
        return;
    } else if (status->type == file) {
        record.size = status->size;
    } else {
        record.kind = EntryKind::directory;
        if (device == 0 || device == status->device) {
            for (const auto& child : list_directory(path)) {
                record_tree(root, join_path(name, child.filename().native()), status->device, omissions, snapshot);
            }
        }
    }
    if (!name.empty()) {
        snapshot.emplace(name, std::move(record));
    }
}

} // namespace

Snapshot take_snapshot(const fs::path& root, const Strings& starts, const Omissions& omissions) {
    Snapshot snapshot;
    for (const auto& start : starts) {
        record_tree(root, start, 0, omissions, snapshot);
    }
    std::vector<Snapshot::value_type*> files;
    for (auto& entry : snapshot) {
        if (entry.second.kind == EntryKind::file) {
            files.push_back(&entry);
        }
    }
    parallel_for(files.size(), [&](size_t i) {
        const File file = File::read_only(root / files[i]->first);
        FileSource bytes(file, 0, files[i]->second.size);
        files[i]->second.content = sha256_of(bytes);
    });
    return snapshot;
}

void set_mtime_ns(const fs::path& path, int64_t mtime_ns) {
    const int64_t fraction = ((mtime_ns % nanoseconds_per_second) + nanoseconds_per_second) % nanoseconds_per_second;
    const std::array<timespec, 2> times{
        {{.tv_sec = 0, .tv_nsec = UTIME_OMIT},
         {.tv_sec = (mtime_ns / nanoseconds_per_second) - (mtime_ns < 0 && fraction > 0 ? 1 : 0),
          .tv_nsec = fraction}}};
    if (utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0) {
        throw os_error("cannot set the time of {}", path.native());
    }
}

} // namespace rigup
