#pragma once

#include "base/package.hpp"
#include "handoff/process_tree.hpp"

namespace rigup {

struct FileRecord {
    EntryKind kind = EntryKind::file;
    uint32_t mode = 0;
    uint64_t size = 0;
    int64_t mtime_ns = 0;
    /// A file's SHA-256, or a symlink's target.
    std::string content;

    bool has_content_of(const FileRecord& other) const { return kind == other.kind && content == other.content; }

    auto fields(this auto& self) { return std::tie(self.kind, self.mode, self.size, self.mtime_ns, self.content); }
};

/// By relative path, so that a folder comes before what it holds.
using Snapshot = std::map<std::string, FileRecord>;

struct Omissions {
    /// Absolute, each with all that is under it.
    std::set<fs::path> paths;
    std::set<FileIdentity> files;
};

/// Records `starts`, which are relative to `root`, and what is under them. Follows no symlink, enters no other mount,
/// and passes over git's own files, sockets, pipes and what can't be read.
Snapshot take_snapshot(const fs::path& root, const Strings& starts, const Omissions& omissions);

/// Does not follow a symlink.
void set_mtime_ns(const fs::path& path, int64_t mtime_ns);

} // namespace rigup
