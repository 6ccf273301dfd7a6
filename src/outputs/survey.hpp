#pragma once

#include "outputs/prefix_state.hpp"

namespace rigup {

enum class Condition : uint8_t {
    intact,
    missing,
    edited,
    /// Differs though nobody wrote to it, as after a power cut.
    damaged,
};

enum class Depth : uint8_t {
    /// Trusts a file whose size and time are unchanged.
    times,
    content,
};

Condition condition_of(const File& root, const OwnedPath& owned, Depth depth);

/// The condition of each of `paths`. What lies under a folder that is gone or was replaced is missing.
std::vector<Condition> survey(const fs::path& prefix, const std::vector<OwnedPath>& paths, Depth depth);

} // namespace rigup
