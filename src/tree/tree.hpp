#pragma once

#include "store/stored_package.hpp"

#include <span>

namespace rigup {

/// Where the toolchain's Python keeps things, relative to the prefix.
struct PythonLayout {
    std::string interpreter;
    std::string site_packages;
    std::string headers;

    static std::optional<PythonLayout> of(const Toolchain& toolchain);
};

/// What files are made to name.
struct Placement {
    /// The path at which the tree will be used.
    std::string prefix;
    std::optional<PythonLayout> python;
};

/// One path of the finished toolchain.
struct Node {
    /// Relative to the prefix. Every folder on the way is a directory node.
    std::string path;
    EntryKind kind = EntryKind::file;
    uint32_t mode = 0644;
    int64_t mtime = 0;
    /// A symlink's target, or a generated file's content.
    std::string text;
    /// Null for what no package owns.
    const StoredPackage* package = nullptr;
    /// Null unless the content is in the store.
    const Entry* entry = nullptr;
};

/// A conda package's post-link script.
struct InstallScript {
    std::string path;
    std::string name;
    std::string version;
    uint64_t build_number = 0;
    /// Of the package.
    std::string sha256;

    auto fields(this auto& self) {
        return std::tie(self.path, self.name, self.version, self.build_number, self.sha256);
    }
};

/// A toolchain's packages merged into one list, which is all that an output needs. Points into the packages.
struct Tree {
    Placement placement;
    /// Sorted by path, so a folder comes before its content.
    std::vector<Node> nodes;
    /// In the order to run them.
    std::vector<InstallScript> scripts;
    Strings warnings;
};

/// `packages` are in installation order: a later one wins a path.
Tree build_tree(const Toolchain& toolchain, std::span<const StoredPackage> packages, const std::string& prefix);

/// Fails for a path that packages can't safely be relocated to.
void require_plain_prefix(const std::string& prefix);

/// 1980, the oldest time that a zip can hold.
inline constexpr int64_t generated_mtime = 315532800;

/// A prefix's files belong to its user, who can read and edit them all.
inline uint32_t prefix_mode(uint32_t mode) {
    return (mode & 0755U) | 0600U;
}

/// The folder of a prefix that holds rigup's own records.
inline constexpr std::string_view records_folder = ".rigup";

} // namespace rigup
