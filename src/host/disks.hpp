#pragma once

#include "base/file.hpp"
#include "base/text.hpp"

namespace rigup::host {

struct Disk {
    uint64_t device = 0;
    /// For a user other than root.
    uint64_t free = 0;
    /// ext2 to ext4, xfs or btrfs.
    bool takes_swap = false;
    bool is_btrfs = false;
    bool forbids_programs = false;

    /// The filesystem that holds `path`, or would hold it.
    static Disk of(const fs::path& path);
    /// The same once it has given back the blocks of removed files, which xfs and btrfs do late.
    static Disk settled(const fs::path& path, uint64_t expected_free);
};

/// `path`, or the nearest folder above it that exists.
fs::path nearest_existing(fs::path path);
/// Whether `path` is `folder` or lies in it, going by their names.
bool is_within(const fs::path& path, const fs::path& folder);
/// The absolute `path` of the system whose root is the folder `root`.
fs::path under(const fs::path& root, const fs::path& path);

/// The words of each line of a table in /proc, with the kernel's octal escapes undone.
std::vector<Strings> read_kernel_table(const fs::path& file);

} // namespace rigup::host
