#include "host/disks.hpp"

#include "base/error.hpp"

#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <charconv>
#include <thread>

namespace rigup::host {
namespace {

constexpr uint32_t ext_magic = 0xEF53;
constexpr uint32_t xfs_magic = 0x58465342;
constexpr uint32_t btrfs_magic = 0x9123683E;

std::string without_octal_escapes(std::string_view word) {
    std::string plain;
    for (size_t i = 0; i < word.size(); ++i) {
        auto code = static_cast<unsigned char>(word[i]);
        if (code == '\\' && i + 3 < word.size()) {
            std::from_chars(&word[i + 1], &word[i + 1] + 3, code, 8);
            i += 3;
        }
        plain += static_cast<char>(code);
    }
    return plain;
}

} // namespace

Disk Disk::of(const fs::path& path) {
    const fs::path existing = nearest_existing(path);
    struct stat status{};
    struct statfs disk{};
    if (stat(existing.c_str(), &status) != 0 || statfs(existing.c_str(), &disk) != 0) {
        throw os_error("cannot examine the disk of {}", existing.native());
    }
    const auto type = static_cast<uint32_t>(disk.f_type);
    return {.device = status.st_dev,
            .free = disk.f_bavail * disk.f_frsize,
            .takes_swap = type == ext_magic || type == xfs_magic || type == btrfs_magic,
            .is_btrfs = type == btrfs_magic,
            .forbids_programs = (disk.f_flags & ST_NOEXEC) != 0};
}

Disk Disk::settled(const fs::path& path, uint64_t expected_free) {
    const fs::path existing = nearest_existing(path);
    if (fs::is_directory(existing) && access(existing.c_str(), R_OK) == 0) {
        syncfs(File::directory(existing).descriptor());
    }
    // xfs frees a removed file's blocks in the background, and no call waits for that.
    using namespace std::chrono_literals;
    for (auto waited = 0ms; waited < 3s && of(existing).free < expected_free; waited += 20ms) {
        std::this_thread::sleep_for(20ms);
    }
    return of(existing);
}

fs::path nearest_existing(fs::path path) {
    while (path.has_relative_path() && access(path.c_str(), F_OK) != 0) {
        path = path.parent_path();
    }
    return path;
}

bool is_within(const fs::path& path, const fs::path& folder) {
    return std::ranges::mismatch(path, folder).in2 == folder.end();
}

fs::path under(const fs::path& root, const fs::path& path) {
    return path.has_relative_path() ? root / path.relative_path() : root;
}

std::vector<Strings> read_kernel_table(const fs::path& file) {
    std::vector<Strings> rows;
    for (const auto& line : split(read_file(file), "\n")) {
        for (auto& word : rows.emplace_back(split(line, " \t"))) {
            word = without_octal_escapes(word);
        }
    }
    return rows;
}

} // namespace rigup::host
