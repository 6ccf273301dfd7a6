#pragma once

#include "base/file.hpp"
#include "base/reporter.hpp"

namespace rigup {

/// An advisory lock between processes, released when its holder ends in any way.
class FileLock {
public:
    enum class Mode : uint8_t { shared, exclusive };

    /// Opens the lock's file without taking it. The file is never removed: a waiter would get a lock nobody sees.
    explicit FileLock(const fs::path& path);

    bool try_acquire(Mode mode);
    /// Says who is being waited for, if anyone.
    void acquire(Mode mode, std::string_view subject, Reporter& reporter);
    void acquire_silently(Mode mode);
    /// Passes the lock on to the program that this process becomes.
    void keep_across_exec();

private:
    File file_;
};

/// Any number of exclusive locks between processes, for the price of one descriptor: each is a byte of one file.
/// They belong to the process, and do not keep its own threads apart.
class KeyedLocks {
public:
    explicit KeyedLocks(const fs::path& path);

    bool try_acquire(std::string_view key);
    void acquire(std::string_view key, std::string_view subject, Reporter& reporter);
    void release(std::string_view key);

private:
    File file_;
};

} // namespace rigup
