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

size_t core_count() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
}

uint64_t memory_size() {
    return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
}

std::string boot_id() {
    const char* path = "/proc/sys/kernel/random/boot_id";
    return access(path, R_OK) == 0 ? std::string(trim(read_file(path))) : "";
}

bool is_root() {
    return geteuid() == 0;
}

} // namespace rigup
