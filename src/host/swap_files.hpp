#pragma once

#include "host/disks.hpp"

namespace rigup::host {

struct SwapArea {
    fs::path path;
    /// Else a partition or another device.
    bool is_file = true;
    /// Without the page of its header.
    uint64_t size = 0;
    uint64_t used = 0;
    bool is_active = true;
};

/// The kernel's swap; for a `root` other than /, the files in it alone.
std::vector<SwapArea> active_swap(const fs::path& root);
uint64_t total_size(const std::vector<SwapArea>& areas);
/// A file counts whole here, so that one of 4 GiB is enough for `swap: 4GiB`.
bool is_enough_swap(const std::vector<SwapArea>& areas, uint64_t wanted);

/// Not even root may, in most containers.
bool may_change_swap();

/// The name of rigup's swap file `number`, from 1.
std::string swap_file_name(size_t number);
/// By its name and the label in its header. Whoever can't read that goes by the name.
bool is_own_swap_file(const fs::path& path);

/// The size of a file that gives at least `size` bytes of swap.
uint64_t swap_file_size(uint64_t size);
/// Creates the file and turns it on, or leaves nothing behind.
void add_swap_file(const fs::path& path, uint64_t file_size);
/// Turns it off, and then removes its file if it is one.
void remove_swap(const SwapArea& area);

} // namespace rigup::host
