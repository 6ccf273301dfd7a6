#pragma once

#include "rootfs/root_index.hpp"

namespace rigup {

/// A root's settings, keys and package databases. Paths are relative to the root, and symlinks stay inside it.
class SystemFiles {
public:
    /// An empty root.
    SystemFiles() = default;
    /// `folder` has the files of `index` that `is_system_file` accepts.
    SystemFiles(std::shared_ptr<const RootIndex> index, fs::path folder)
        : index_(std::move(index)), folder_(std::move(folder)) {}

    /// Whether a path with no symlink in it is one of these files, or a folder on the way to them.
    static bool is_system_file(std::string_view path);

    /// Of the whole root.
    const RootIndex& index() const { return *index_; }
    /// Where a regular file is on this machine. Nothing may write to it.
    std::optional<fs::path> locate(std::string_view path) const;
    /// Empty for an absent file.
    std::string read(std::string_view path) const;
    /// The paths in a folder, sorted.
    Strings list(std::string_view folder) const;
    /// The fields of os-release.
    StringMap os_release() const;

private:
    std::shared_ptr<const RootIndex> index_ = std::make_shared<const RootIndex>();
    fs::path folder_;
};

} // namespace rigup
