#include "base/file_lock.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace rigup {
namespace {

int flock_operation(FileLock::Mode mode) {
    return mode == FileLock::Mode::shared ? LOCK_SH : LOCK_EX;
}

/// Lines of /proc/locks read "1: FLOCK ADVISORY WRITE pid major:minor:inode 0 EOF".
std::string holders_of(const File& file) {
    Strings holders;
    if (access("/proc/locks", R_OK) == 0) {
        const std::string inode = fmt::format(":{}", file.status().inode);
        for (const auto& line : lines_of(read_file("/proc/locks"))) {
            const auto fields = split(line, " ");
            if (fields.size() > 5 && fields[1] == "FLOCK" && fields[5].ends_with(inode)) {
                holders.push_back(fields[4]);
            }
        }
    }
    return holders.empty() ? "another process" : "process " + join_some(holders, 3);
}

struct flock byte_for(std::string_view key, short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(checksum_of(key) >> 2U), .l_len = 1};
}

} // namespace

FileLock::FileLock(const fs::path& path)
    // NFS gives exclusive locks to writers only, and a read-only prefix must still be usable.
    : file_(File::open(path, access(path.c_str(), W_OK) == 0 || errno == ENOENT ? O_RDWR | O_CREAT : O_RDONLY)) {}

bool FileLock::try_acquire(Mode mode) {
    if (flock(file_.descriptor(), flock_operation(mode) | LOCK_NB) == 0) {
        return true;
    }
    if (errno != EWOULDBLOCK) {
        throw os_error("cannot lock {}", file_.name());
    }
    return false;
}

void FileLock::acquire(Mode mode, std::string_view subject, Reporter& reporter) {
    if (!try_acquire(mode)) {
        reporter.info("Waiting for {}, which is using {}", holders_of(file_), subject);
        acquire_silently(mode);
    }
}

void FileLock::acquire_silently(Mode mode) {
    if (TEMP_FAILURE_RETRY(flock(file_.descriptor(), flock_operation(mode))) != 0) {
        throw os_error("cannot lock {}", file_.name());
    }
}

void FileLock::keep_across_exec() {
    file_.keep_across_exec();
}

KeyedLocks::KeyedLocks(const fs::path& path) : file_(File::open(path, O_RDWR | O_CREAT)) {}

bool KeyedLocks::try_acquire(std::string_view key) {
    auto range = byte_for(key, F_WRLCK);
    if (fcntl(file_.descriptor(), F_SETLK, &range) == 0) {
        return true;
    }
    if (errno != EAGAIN && errno != EACCES) {
        throw os_error("cannot lock {}", file_.name());
    }
    return false;
}

void KeyedLocks::acquire(std::string_view key, std::string_view subject, Reporter& reporter) {
    auto holder = byte_for(key, F_WRLCK);
    if (fcntl(file_.descriptor(), F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK) {
        reporter.info("Waiting for process {}, which is fetching {}", holder.l_pid, subject);
    }
    auto range = byte_for(key, F_WRLCK);
    if (TEMP_FAILURE_RETRY(fcntl(file_.descriptor(), F_SETLKW, &range)) != 0) {
        throw os_error("cannot lock {}", file_.name());
    }
}

void KeyedLocks::release(std::string_view key) {
    auto range = byte_for(key, F_UNLCK);
    fcntl(file_.descriptor(), F_SETLK, &range);
}

} // namespace rigup
