#pragma once

#include <cstdint>
#include <optional>

namespace rigup {

/// How many processes the kernel has killed for lack of memory.
struct MemoryKills {
    /// In this process's cgroup; nothing where that keeps no count.
    std::optional<uint64_t> in_group;
    uint64_t on_machine = 0;

    static MemoryKills so_far();
};

} // namespace rigup
