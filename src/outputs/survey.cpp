#include "outputs/survey.hpp"

#include "base/digest.hpp"
#include "base/parallel.hpp"

#include <fcntl.h>

#include <unordered_set>

namespace rigup {

Condition condition_of(const File& root, const OwnedPath& owned, Depth depth) {
    using enum Condition;
    const auto status = root.child_status(owned.path);
    if (!status) {
        return missing;
    }
    if (owned.kind == EntryKind::directory) {
        return status->type == FileStatus::Type::directory ? intact : edited;
    }
    if (owned.kind == EntryKind::symlink) {
        return status->type == FileStatus::Type::symlink &&
                       checksum_of(fs::read_symlink(fs::path(root.name()) / owned.path).native()) == owned.checksum
                   ? intact
                   : edited;
    }
    if (status->type != FileStatus::Type::file || ((status->mode & 0100U) != 0) != owned.is_executable ||
        (status->mode & 0400U) == 0) {
        return edited;
    }
    const bool is_untouched = status->mtime_ns == owned.mtime_ns;
    if (status->size == owned.size) {
        if (is_untouched && depth == Depth::times) {
            return intact;
        }
        const File file = root.open_child(owned.path, O_RDONLY);
        if (FileSource bytes(file, 0, owned.size); checksum_of(bytes) == owned.checksum) {
            return intact;
        }
    }
    return is_untouched ? damaged : edited;
}

std::vector<Condition> survey(const fs::path& prefix, const std::vector<OwnedPath>& paths, Depth depth) {
    const File root = File::directory(prefix);
    std::vector<Condition> conditions(paths.size(), Condition::missing);
    std::unordered_set<std::string_view> sound_folders{""};
    for (size_t i = 0; i < paths.size(); ++i) {
        if (paths[i].kind == EntryKind::directory && sound_folders.contains(parent_of(paths[i].path))) {
            conditions[i] = condition_of(root, paths[i], depth);
            if (conditions[i] == Condition::intact) {
                sound_folders.insert(paths[i].path);
            }
        }
    }
    parallel_for(paths.size(), [&](size_t i) {
        if (paths[i].kind != EntryKind::directory && sound_folders.contains(parent_of(paths[i].path))) {
            conditions[i] = condition_of(root, paths[i], depth);
        }
    });
    return conditions;
}

} // namespace rigup
