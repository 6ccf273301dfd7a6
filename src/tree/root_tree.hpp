#pragma once

#include "rootfs/root_index.hpp"
#include "tree/tree.hpp"

namespace rigup {

/// Changes to a root. Paths follow the root's symlinks, as they would for a package manager inside it.
class RootTree {
public:
    explicit RootTree(RootIndex base = {});

    /// The root with the changes, and every path's true mode and owner.
    const RootIndex& index() const { return index_; }
    /// By path; what was removed from the base is a whiteout.
    const std::map<std::string, Node>& changes() const { return changes_; }
    Tree tree() const;

    /// A folder that is there stays as it is, also against a file or a link.
    /// Returns the owner of the file or link that was displaced, null for the base's, or nothing.
    std::optional<const StoredPackage*> add(const Entry& entry, std::string_view path, const StoredPackage& package);
    /// All of a package's payload.
    void add(const StoredPackage& package);
    /// Takes the place of whatever is there. `text` is a file's content. An entry with no time gets the fixed one.
    void put(Entry entry, std::string text = "");
    /// Unless something has that path.
    void add_link(std::string_view path, std::string target);
    /// A folder goes with its content.
    void remove(std::string_view path);
    /// Leaves a folder, and a link to one, which others may go through.
    void remove_file(std::string_view path);
    /// Rewrites the symlinks that would lead outside once the root is a folder.
    void confine_links();

    /// Does not follow a symlink at the end.
    const Entry* find(std::string_view path) const;

private:
    std::string make_folder(std::string_view path);
    void set(const std::string& place, Entry entry, Node node);

    RootIndex index_;
    std::map<std::string, Node> changes_;
    /// Entries come folder by folder.
    std::optional<std::pair<std::string, std::string>> last_folder_;
};

/// Null when the package has no such file.
const Entry* find_metadata(const StoredPackage& package, std::string_view name);
/// Its content, or nothing.
std::string read_metadata(const StoredPackage& package, std::string_view name);

} // namespace rigup
