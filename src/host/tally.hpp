#pragma once

#include "base/text.hpp"

namespace rigup::host {

/// What a clean-up would remove, or did.
struct Tally {
    /// Of disk space that comes free. Removing files does not measure them again.
    uint64_t bytes = 0;
    uint64_t files = 0;
    uint64_t folders = 0;
    uint64_t images = 0;
    Strings packages;
    /// From each thing that stays to the reason.
    StringMap kept;
    Strings failures;
    bool needs_root = false;
    /// Only root can see all of it.
    bool is_partial = false;

    bool has_work() const { return files + folders + images > 0 || !packages.empty() || is_partial; }

    Tally& operator+=(const Tally& other) {
        bytes += other.bytes;
        files += other.files;
        folders += other.folders;
        images += other.images;
        packages.append_range(other.packages);
        kept.insert_range(other.kept);
        failures.append_range(other.failures);
        needs_root |= other.needs_root;
        is_partial |= other.is_partial;
        return *this;
    }
};

enum class Pass : uint8_t { measure, remove };

} // namespace rigup::host
