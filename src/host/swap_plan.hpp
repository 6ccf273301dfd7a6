#pragma once

#include "host/request.hpp"
#include "host/swap_files.hpp"

namespace rigup::host {

/// Swap in use is turned off only when that is asked for: more swap is always a further file.
struct SwapPlan {
    /// Before any change.
    uint64_t active = 0;
    std::vector<SwapArea> to_remove;
    /// Empty for none.
    fs::path new_file;
    uint64_t new_file_size = 0;

    /// Fails when no folder can take a swap file. Whether there is room is for the caller to check.
    static SwapPlan make(const Request& request);

    bool has_work() const { return !to_remove.empty() || !new_file.empty(); }
    /// The new file, with the filesystem's records of it.
    uint64_t room_needed() const { return new_file.empty() ? 0 : new_file_size + (new_file_size / 1024) + mebibyte; }
};

} // namespace rigup::host
