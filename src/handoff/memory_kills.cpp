#include "handoff/memory_kills.hpp"

#include "base/cgroup.hpp"

namespace rigup {

MemoryKills MemoryKills::so_far() {
    MemoryKills kills{.on_machine = kernel_counter("/proc/vmstat", "oom_kill").value_or(0)};
    // A v2 group without the controller is counted in the nearest one above that has it.
    for (const auto& group : cgroup_folders("memory")) {
        for (const char* file : {"memory.events", "memory.oom_control"}) {
            if (!kills.in_group) {
                kills.in_group = kernel_counter(group / file, "oom_kill");
            }
        }
    }
    return kills;
}

} // namespace rigup
