#include "host/swap_plan.hpp"

#include <unistd.h>

namespace rigup::host {
namespace {

/// The best first. A hosted runner's second disk is at /mnt, and swap there takes nothing from the build.
std::vector<fs::path> swap_folders(const Request& request) {
    if (!request.swap_folder.empty()) {
        const fs::path folder = under(request.root, request.swap_folder);
        if (!fs::is_directory(folder) || !is_within(fs::canonical(folder), request.root)) {
            throw Error("--swap-dir needs a folder in {}, and {} is none", request.root.native(), folder.native())
                .as_usage();
        }
        return {fs::canonical(folder)};
    }
    const bool has_second_disk = !request.root.has_relative_path() && fs::is_directory(fs::symlink_status("/mnt")) &&
                                 Disk::of("/mnt").device != Disk::of("/").device;
    return has_second_disk ? std::vector<fs::path>{"/mnt", "/"} : std::vector{request.root};
}

/// rigup's files that a restart or a kill left turned off.
std::vector<SwapArea> leftovers_in(const std::vector<fs::path>& folders, const std::vector<SwapArea>& active) {
    std::vector<SwapArea> leftovers;
    for (const auto& folder : folders) {
        for (const auto& path : access(folder.c_str(), R_OK) == 0 ? list_directory(folder) : std::vector<fs::path>()) {
            if (is_own_swap_file(path) && !std::ranges::contains(active, path, &SwapArea::path)) {
                leftovers.push_back({.path = path, .size = fs::file_size(path), .is_active = false});
            }
        }
    }
    return leftovers;
}

void require_memory_for(const std::vector<SwapArea>& leaving, const std::vector<SwapArea>& active) {
    uint64_t room = 0;
    for (const auto& row : read_kernel_table("/proc/meminfo")) {
        if (row.at(0) == "MemAvailable:") {
            room = parse_count(row.at(1)).value_or(0) * kibibyte;
        }
    }
    uint64_t used = 0;
    for (const auto& area : active) {
        const bool is_leaving = std::ranges::contains(leaving, area.path, &SwapArea::path);
        used += is_leaving ? area.used : 0;
        room += is_leaving ? 0 : area.size - area.used;
    }
    if (used > room) {
        throw Error("cannot turn swap off: it holds {}, and memory has room for {}", format_bytes(used),
                    format_bytes(room))
            .with_hint("end the programs that use it first");
    }
}

/// The first with room; else the last, where clean-ups may make some.
fs::path choose_swap_folder(std::vector<fs::path> folders, const SwapPlan& plan) {
    const std::string tried = join(Strings(folders.begin(), folders.end()), " or ");
    std::erase_if(folders, [](const fs::path& folder) { return !Disk::of(folder).takes_swap; });
    if (folders.empty()) {
        throw Error("cannot add {} of swap", format_bytes(plan.new_file_size))
            .because(fmt::format("the filesystem of {} is not ext4, xfs or btrfs", tried))
            .with_hint("--swap-dir names a folder on another disk; in a container, add swap on its host");
    }
    const auto roomy = std::ranges::find_if(
        folders, [&](const fs::path& folder) { return Disk::of(folder).free > plan.new_file_size + gibibyte; });
    return roomy == folders.end() ? folders.back() : *roomy;
}

} // namespace

SwapPlan SwapPlan::make(const Request& request) {
    const auto areas = active_swap(request.root);
    SwapPlan plan{.active = total_size(areas)};
    const uint64_t wanted = request.swap.value_or(0);
    const bool is_short = !is_enough_swap(areas, wanted);
    if (!is_short && !request.undo && request.swap != 0) {
        return plan;
    }
    const auto folders = swap_folders(request);
    plan.to_remove = leftovers_in(folders, areas);
    if (!is_short) {
        std::ranges::copy_if(areas, std::back_inserter(plan.to_remove),
                             [&](const SwapArea& area) { return !request.undo || is_own_swap_file(area.path); });
        require_memory_for(plan.to_remove, areas);
        return plan;
    }
    plan.new_file_size = swap_file_size(wanted - plan.active);
    const fs::path folder = choose_swap_folder(folders, plan);
    size_t number = 0;
    do {
        plan.new_file = folder / swap_file_name(++number);
    } while (status_of(plan.new_file) && !std::ranges::contains(plan.to_remove, plan.new_file, &SwapArea::path));
    return plan;
}

} // namespace rigup::host
