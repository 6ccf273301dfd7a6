#include "host/swap_files.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/swap.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <random>

namespace rigup::host {
namespace {

/// What the kernel reads at `header_offset` of the first page, which ends in `swap_magic`.
struct SwapHeader {
    uint32_t version = 1;
    uint32_t last_page = 0;
    uint32_t bad_pages = 0;
    std::array<uint32_t, 4> uuid{};
    std::array<char, 16> label{"rigup"};
};

constexpr size_t header_offset = 1024;
constexpr std::string_view swap_magic = "SWAPSPACE2";
constexpr uint64_t smallest_swap = mebibyte;

// <linux/fs.h> clashes with the C library's headers.
constexpr auto get_flags_request = _IOR('f', 1, long);
constexpr auto set_flags_request = _IOW('f', 2, long);
constexpr int compress_flag = 0x4;
constexpr int no_copy_on_write_flag = 0x800000;

std::string header_page(uint64_t file_size) {
    std::string page(getpagesize(), '\0');
    SwapHeader header{.last_page = static_cast<uint32_t>((file_size / page.size()) - 1)};
    std::random_device random;
    std::ranges::generate(header.uuid, std::ref(random));
    std::memcpy(&page[header_offset], &header, sizeof(header));
    return page.replace(page.size() - swap_magic.size(), swap_magic.size(), swap_magic);
}

/// btrfs swaps only to such a file, and lets only an empty one become so.
void forbid_copy_on_write(const File& file) {
    int flags = 0;
    ioctl(file.descriptor(), get_flags_request, &flags);
    flags = (flags & ~compress_flag) | no_copy_on_write_flag;
    if (ioctl(file.descriptor(), set_flags_request, &flags) != 0) {
        throw os_error("cannot turn off copy-on-write for {}", file.name());
    }
}

/// By its descriptor, so that nobody can put another file in its place.
bool turn_on(const File& file) {
    return fsync(file.descriptor()) == 0 && swapon(fmt::format("/proc/self/fd/{}", file.descriptor()).c_str(), 0) == 0;
}

void fill_and_turn_on(const File& file, uint64_t size) {
    // The label comes first, so that a later run knows a half-made file for its own.
    file.write_at(0, header_page(size));
    file.reserve(size);
    if (file.status().size == size && turn_on(file)) {
        return;
    }
    // ext3 can't reserve blocks, and some kernels take reserved ones for holes.
    const std::string zeros(mebibyte, '\0');
    for (uint64_t at = getpagesize(); at < size; at += zeros.size()) {
        file.write_at(at, std::string_view(zeros).substr(0, size - at));
    }
    if (!turn_on(file)) {
        throw os_error("the kernel does not take it")
            .with_hint("on btrfs, swap needs a single device and a subvolume with no snapshot; --swap-dir names "
                       "another folder");
    }
}

} // namespace

std::vector<SwapArea> active_swap(const fs::path& root) {
    std::vector<SwapArea> areas;
    // A kernel built without swap has no such table.
    for (const auto& row : fs::exists("/proc/swaps") ? read_kernel_table("/proc/swaps") : std::vector<Strings>()) {
        if (const auto size = parse_count(row.at(2)); size && is_within(row[0], root)) {
            areas.push_back(
                {row[0], row[1] == "file", *size * kibibyte, parse_count(row.at(3)).value_or(0) * kibibyte});
        }
    }
    std::erase_if(areas, [&](const SwapArea& area) { return !area.is_file && root.has_relative_path(); });
    return areas;
}

uint64_t total_size(const std::vector<SwapArea>& areas) {
    return std::ranges::fold_left(areas, uint64_t{0},
                                  [](uint64_t sum, const SwapArea& area) { return sum + area.size; });
}

bool is_enough_swap(const std::vector<SwapArea>& areas, uint64_t wanted) {
    uint64_t total = 0;
    for (const auto& area : areas) {
        std::error_code unknown;
        const uint64_t file_size = fs::file_size(area.path, unknown);
        total += std::max(area.size + getpagesize(), unknown ? 0 : file_size);
    }
    return total >= wanted;
}

bool may_change_swap() {
    // The kernel checks the caller before the name.
    return swapoff("") != 0 && errno == ENOENT;
}

std::string swap_file_name(size_t number) {
    return number == 1 ? "rigup.swap" : fmt::format("rigup-{}.swap", number);
}

bool is_own_swap_file(const fs::path& path) {
    const std::string name = path.filename();
    std::error_code unreadable;
    if ((name != swap_file_name(1) && !glob_matches("rigup-*.swap", name)) ||
        !fs::is_regular_file(fs::symlink_status(path, unreadable))) {
        return false;
    }
    if (access(path.c_str(), R_OK) != 0) {
        return true;
    }
    SwapHeader header{.label = {}};
    File::open(path, O_RDONLY | O_NOFOLLOW).read_at(header_offset, reinterpret_cast<char*>(&header), sizeof(header));
    return header.label == SwapHeader().label;
}

uint64_t swap_file_size(uint64_t size) {
    const uint64_t page = getpagesize();
    // The kernel skips pages that span two extents, where blocks are smaller than pages.
    const uint64_t with_slack = std::max(size + (size / 256), smallest_swap);
    return (((with_slack + page - 1) / page) + 1) * page;
}

void add_swap_file(const fs::path& path, uint64_t file_size) {
    in_context("cannot add the swap file " + path.native(), [&] {
        const File folder = File::directory(path.parent_path());
        const File file = folder.open_child(path.filename(), O_RDWR | O_CREAT | O_EXCL, 0600);
        try {
            if (Disk::of(path).is_btrfs) {
                forbid_copy_on_write(file);
            }
            fill_and_turn_on(file, file_size);
        } catch (const Error&) {
            folder.remove_child(path.filename());
            throw;
        }
    });
}

void remove_swap(const SwapArea& area) {
    if (area.is_active && swapoff(area.path.c_str()) != 0) {
        throw os_error("cannot turn off the swap {}", area.path.native());
    }
    if (area.is_file && unlink(area.path.c_str()) != 0) {
        throw os_error("cannot remove {}", area.path.native());
    }
}

} // namespace rigup::host
