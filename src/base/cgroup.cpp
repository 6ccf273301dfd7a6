#include "base/cgroup.hpp"

#include <unistd.h>

namespace rigup {
namespace {

std::string kernel_text(const fs::path& file) {
    return access(file.c_str(), R_OK) == 0 ? read_file(file) : "";
}

struct Membership {
    fs::path group;
    bool is_v1 = false;
};

/// A controller that has a v1 hierarchy is not in the v2 one.
Membership membership_for(std::string_view controller) {
    Membership membership;
    for (const auto& line : lines_of(kernel_text("/proc/self/cgroup"))) {
        const auto [controllers, group] = cut(cut(line, ":").second, ":");
        if (std::ranges::contains(split(controllers, ","), controller)) {
            return {group, true};
        }
        if (line.starts_with("0::")) {
            membership.group = group;
        }
    }
    return membership;
}

} // namespace

std::vector<fs::path> cgroup_folders(std::string_view controller) {
    const Membership membership = membership_for(controller);
    std::vector<fs::path> folders;
    for (const auto& line : lines_of(kernel_text("/proc/self/mountinfo"))) {
        const Strings mount = split(cut(line, " - ").first, " ");
        const Strings filesystem = split(cut(line, " - ").second, " ");
        if (mount.size() < 5 || filesystem.empty() || filesystem.front() != (membership.is_v1 ? "cgroup" : "cgroup2") ||
            (membership.is_v1 && !std::ranges::contains(split(filesystem.back(), ","), controller))) {
            continue;
        }
        // A container's mount starts at its own group. Of several mounts the last may hide the others.
        const fs::path below = membership.group.lexically_relative(mount[3]);
        if (below.empty() || *below.begin() == "..") {
            continue;
        }
        folders = {mount[4]};
        for (const auto& name : below) {
            if (name != ".") {
                folders.insert(folders.begin(), folders.front() / name);
            }
        }
    }
    return folders;
}

Strings kernel_words(const fs::path& file) {
    return split(kernel_text(file), whitespace);
}

std::optional<uint64_t> kernel_counter(const fs::path& file, std::string_view name) {
    const Strings words = kernel_words(file);
    const auto found = std::ranges::find(words, name);
    return words.end() - found < 2 ? std::nullopt : parse_count(found[1]);
}

} // namespace rigup
