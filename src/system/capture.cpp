// What install scripts did to a root.
#include "base/path.hpp"
#include "system/workshop.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <unordered_set>

namespace rigup {
namespace {

/// These differ from run to run, or must not be shared by all who use an image. They stay as the base has them.
constexpr std::array passing_files = std::to_array<std::string_view>({
    "dev/*",
    "proc/*",
    "tmp/*",
    "var/tmp/*",
    "root/.cache",
    "usr/sbin/policy-rc.d",
    "etc/.pwd.lock",
    "etc/machine-id",
    "etc/ssh/ssh_host_*",
    "etc/ssl/certs/ssl-cert-snakeoil.pem",
    "etc/ssl/private/ssl-cert-snakeoil.key",
    "var/cache/debconf/*-old",
    "var/cache/fontconfig/*",
    "var/cache/ldconfig/aux-cache",
    "var/cache/man/*",
    "var/lib/dbus/machine-id",
    "var/lib/dpkg/*-old",
    "var/lib/dpkg/lock*",
    "var/lib/dpkg/triggers/Lock",
    "var/lib/systemd/random-seed",
});

bool is_passing(const std::string& path, const FileStatus& status) {
    const bool is_log_or_state =
        status.type == FileStatus::Type::file && (path.starts_with("var/log/") || path.starts_with("run/"));
    return is_log_or_state || std::ranges::any_of(passing_files, [&](std::string_view pattern) {
               return path.starts_with(pattern.substr(0, 3)) && glob_matches(pattern, path);
           });
}

/// In a namespace, the kernel adds who its root is. An image has the older form, which is for any root.
std::string capabilities_of(const fs::path& file) {
    constexpr ssize_t size_for_any_root = 20;
    std::array<char, 24> value{};
    if (lgetxattr(file.c_str(), "security.capability", value.data(), value.size()) < size_for_any_root) {
        return "";
    }
    value[3] = 2;
    return {value.data(), size_for_any_root};
}

class Capture {
public:
    Capture(const fs::path& root, const Pretence& pretence, RootTree& tree)
        : root_(root), pretence_(pretence), tree_(tree) {}

    void run() {
        visit("");
        Strings gone;
        for (const auto& [path, item] : tree_.index().items) {
            if (!seen_.contains(path) && listed_.contains(std::string(parent_of(path))) && !is_passing(path, {})) {
                gone.push_back(path);
            }
        }
        for (const auto& path : gone) {
            tree_.remove(path);
        }
    }

private:
    void visit(const std::string& folder) {
        listed_.insert(folder);
        for (const auto& child : list_directory(root_ / folder)) {
            const std::string path = join_path(folder, child.filename().native());
            const FileStatus status = status_of(child).value_or(FileStatus());
            seen_.insert(path);
            if (status.type == FileStatus::Type::other || is_passing(path, status)) {
                continue;
            }
            compare(path, child, status);
            if (status.type == FileStatus::Type::directory) {
                allow(child, status, 0700);
                visit(path);
            }
        }
    }

    static void allow(const fs::path& path, const FileStatus& status, uint32_t rights) {
        if ((status.mode & rights) != rights) {
            chmod(path.c_str(), status.mode | rights);
        }
    }

    void compare(const std::string& path, const fs::path& place, const FileStatus& status) {
        using enum FileStatus::Type;
        const auto found = tree_.index().items.find(path);
        const Entry* old = found == tree_.index().items.end() ? nullptr : &found->second.entry;
        // Scripts see every file as root's, so one that they rewrite keeps its owner.
        const auto [uid, gid] = pretence_.owner_of(status).value_or(old != nullptr ? Pretence::Owner{old->uid, old->gid}
                                                                                   : Pretence::Owner());
        Entry entry{.path = path,
                    .kind = status.type == directory ? EntryKind::directory
                            : status.type == symlink ? EntryKind::symlink
                                                     : EntryKind::file,
                    .mode = status.mode,
                    .uid = uid,
                    .gid = gid,
                    .link_target = status.type == symlink ? fs::read_symlink(place) : ""};
        const bool is_file = entry.kind == EntryKind::file;
        if (const std::string capabilities = is_file && (status.mode & 0100U) != 0 ? capabilities_of(place) : "";
            !capabilities.empty()) {
            entry.xattrs.emplace_back("security.capability", capabilities);
        }
        const bool has_same_content = is_file && old != nullptr && old->content.size == status.size &&
                                      old->mtime * nanoseconds_per_second == status.mtime_ns;
        entry.mtime = has_same_content ? old->mtime : 0;
        const bool is_same = old != nullptr &&
                             std::tie(old->kind, old->uid, old->gid, old->link_target) ==
                                 std::tie(entry.kind, uid, gid, entry.link_target) &&
                             (status.type == symlink || old->mode == status.mode) &&
                             (entry.xattrs.empty() || entry.xattrs == old->xattrs) && (!is_file || has_same_content);
        if (!is_same) {
            allow(place, status, is_file ? 0400 : 0);
            tree_.put(std::move(entry), is_file ? read_file(place) : "");
        }
    }

    const fs::path& root_;
    const Pretence& pretence_;
    RootTree& tree_;
    std::unordered_set<std::string> seen_;
    std::unordered_set<std::string> listed_;
};

} // namespace

void Workshop::capture(RootTree& tree) const {
    Capture(root_, pretence_, tree).run();
}

} // namespace rigup
