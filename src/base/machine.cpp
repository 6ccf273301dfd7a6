#include "base/machine.hpp"

#include "base/file.hpp"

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

namespace {

/// The words of a file of this process's cgroup, and of each group above it.
std::vector<Strings> cgroup_settings(std::string_view name) {
    std::vector<Strings> settings;
    const std::string groups = access("/proc/self/cgroup", R_OK) == 0 ? read_file("/proc/self/cgroup") : "";
    for (fs::path group = cut(cut(groups, "0::").second, "\n").first; !group.empty();
         group = group.has_relative_path() ? group.parent_path() : "") {
        if (const fs::path file = "/sys/fs/cgroup" / group.relative_path() / name; access(file.c_str(), R_OK) == 0) {
            settings.push_back(split(read_file(file), whitespace));
        }
    }
    return settings;
}

} // namespace

size_t core_quota() {
    uint64_t cores = core_count();
    for (const auto& words : cgroup_settings("cpu.max")) {
        if (const auto quota = parse_count(words.at(0))) {
            const uint64_t period = parse_count(words.at(1)).value_or(1);
            cores = std::min(cores, (*quota + period - 1) / period);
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
    for (const auto& words : cgroup_settings("memory.max")) {
        bytes = std::min(bytes, parse_count(words.at(0)).value_or(bytes));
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
