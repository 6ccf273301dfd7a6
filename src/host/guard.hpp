#pragma once

#include "host/disks.hpp"

#include <set>

namespace rigup::host {

/// What a clean-up must leave alone: the spared paths with the links that lead to them, mounts, and swap in use.
/// Paths are this machine's, and have no link before their last name.
class Guard {
public:
    /// A spared folder that holds the whole of `root` is ignored, or nothing could be removed.
    Guard(fs::path root, const std::vector<fs::path>& spared);

    const fs::path& root() const { return root_; }
    /// From the names in `folder` that must stay to the reason, which is empty for a claimed one. May be null.
    const StringMap* exceptions_in(const std::string& folder) const;
    /// The spared path that `path` is or lies in, or an empty one.
    fs::path sparing(const fs::path& path) const;
    /// Finds a spared folder under another name, as the source of a bind mount is.
    bool is_spared_folder(uint64_t device, uint64_t inode) const { return identities_.contains({device, inode}); }
    /// Whether a program that follows links and enters mounts would leave a mounted image by this path.
    bool leads_out_of_root(const fs::path& path) const;

    /// Notes that an earlier step of the plan removes `path`, so that it is counted once.
    void claim(const fs::path& path);
    bool is_claimed(const fs::path& path) const;

private:
    void except(const fs::path& path, std::string reason);
    void keep_links_to(const fs::path& path, int links_left);

    fs::path root_;
    std::map<std::string, StringMap> exceptions_;
    std::vector<fs::path> spared_;
    std::vector<fs::path> inner_mounts_;
    std::vector<fs::path> claimed_;
    std::set<std::pair<uint64_t, uint64_t>> identities_;
};

} // namespace rigup::host
