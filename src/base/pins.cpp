#include "base/pins.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace rigup {
namespace {

// F_OFD_SETLK and F_OFD_SETLKW, which are newer than the headers of glibc 2.17.
constexpr int set_description_lock = 37;
constexpr int await_description_lock = 38;

} // namespace

Pins::Pins(const fs::path& folder) {
    make_directories(folder.parent_path());
    file_ = File::open(folder.native() + ".pins", O_RDWR | O_CREAT);
}

bool Pins::change(std::string_view name, short type, bool wait) const {
    struct flock range{
        .l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(checksum_of(name) >> 2U), .l_len = 1};
    const int command = wait ? await_description_lock : set_description_lock;
    if (TEMP_FAILURE_RETRY(fcntl(file_.descriptor(), command, &range)) == 0) {
        return true;
    }
    if (wait || (errno != EAGAIN && errno != EACCES)) {
        throw os_error("cannot lock {}", file_.name());
    }
    return false;
}

void Pins::pin(std::string_view name) const {
    change(name, F_RDLCK, true);
}

void Pins::own(std::string_view name) const {
    change(name, F_WRLCK, true);
}

bool Pins::try_own(std::string_view name) const {
    return change(name, F_WRLCK, false);
}

void Pins::release(std::string_view name) const {
    change(name, F_UNLCK, false);
}

void note_use(const fs::path& path) {
    const std::array<timespec, 2> times{timespec{.tv_nsec = UTIME_NOW}, timespec{.tv_nsec = UTIME_OMIT}};
    utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

int64_t last_use_of(const fs::path& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) {
        return 0;
    }
    // Listing a folder, as pruning does to measure it, is no use of it.
    const timespec time = S_ISDIR(status.st_mode) ? status.st_mtim : status.st_atim;
    return (time.tv_sec * nanoseconds_per_second) + time.tv_nsec;
}

} // namespace rigup
