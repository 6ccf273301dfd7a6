#pragma once

#include "tree/tree.hpp"

namespace rigup {

/// A path that rigup put in a prefix, as it was then.
struct OwnedPath {
    std::string path;
    EntryKind kind = EntryKind::file;
    bool is_executable = false;
    uint64_t size = 0;
    int64_t mtime_ns = 0;
    /// Of a file's content or a symlink's target.
    uint64_t checksum = 0;
    /// Of the node that it was made from.
    uint64_t fingerprint = 0;

    auto fields(this auto& self) {
        return std::tie(self.path, self.kind, self.is_executable, self.size, self.mtime_ns, self.checksum,
                        self.fingerprint);
    }
};

/// What a prefix remembers. Users keep prefixes, so fields are only ever added, at the end.
struct PrefixState {
    /// Of all that went into the prefix; empty before the first install.
    std::string identity;
    /// The packages' hashes.
    Strings packages;
    /// Sorted by path.
    std::vector<OwnedPath> paths;
    std::vector<InstallScript> pending_scripts;
    /// The boot in which files were last written, or empty once they are known to have reached the disk.
    std::string unsynced_boot;

    /// Fails when the record is there but damaged.
    static PrefixState load(const fs::path& prefix);
    void save(const fs::path& file) const;

    auto fields(this auto& self) {
        return std::tie(self.identity, self.packages, self.paths, self.pending_scripts, self.unsynced_boot);
    }
};

/// A file in the prefix's own records.
fs::path record_path(const fs::path& prefix, std::string_view name);

/// Lets a command see in a millisecond that nothing was added to or removed from a prefix's folders.
struct Stamp {
    std::string identity;
    std::string boot;
    bool has_pending_scripts = false;
    std::vector<std::pair<std::string, int64_t>> folder_times;

    static Stamp take(const fs::path& prefix, const PrefixState& state);
    static bool holds(const fs::path& prefix, const std::string& identity, bool run_scripts);
    /// A stamp only saves time, so it is no failure when the prefix can't take one.
    void save(const fs::path& prefix) const;

    auto fields(this auto& self) {
        return std::tie(self.identity, self.boot, self.has_pending_scripts, self.folder_times);
    }
};

} // namespace rigup
