#include "base/machine.hpp"

#include "base/cgroup.hpp"

#include <sched.h>
#include <unistd.h>

namespace rigup {

Variables process_variables() {
    Variables variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        variables.emplace(cut(*entry, "="));
    }
    return variables;
}

bool is_enabled(const Variables& variables, std::string_view name) {
    const std::string value = lowercase(value_of(variables, name));
    return !value.empty() && value != "0" && value != "false";
}

size_t core_quota() {
    uint64_t cores = core_count();
    for (const auto& group : cgroup_folders("cpu")) {
        // A quota and a period: v2 has them in one file, and v1 in two. No quota is `max` or -1.
        Strings words;
        for (const char* file : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
            words.append_range(kernel_words(group / file));
        }
        if (const auto quota = words.size() == 2 ? parse_count(words[0]) : std::nullopt) {
            const uint64_t period = std::max<uint64_t>(parse_count(words[1]).value_or(1), 1);
            cores = std::clamp<uint64_t>((*quota + period - 1) / period, 1, cores);
        }
    }
    return cores;
}

size_t core_count() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
}

uint64_t memory_size() {
    uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
    const std::vector<fs::path> groups = cgroup_folders("memory");
    for (const auto& group : groups) {
        for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
            for (const auto& word : kernel_words(group / file)) {
                bytes = std::min(bytes, parse_count(word).value_or(bytes));
            }
        }
    }
    // v1 also tells of the groups that a container can't see.
    if (!groups.empty()) {
        bytes =
            std::min(bytes, kernel_counter(groups.back() / "memory.stat", "hierarchical_memory_limit").value_or(bytes));
    }
    return bytes;
}

std::string boot_id() {
    const char* path = "/proc/sys/kernel/random/boot_id";
    return access(path, R_OK) == 0 ? std::string(trim(read_file(path))) : "";
}

bool is_root() {
    return geteuid() == 0;
}

} // namespace rigup
