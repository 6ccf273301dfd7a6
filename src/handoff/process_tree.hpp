#pragma once

#include "base/text.hpp"

#include <sys/types.h>

#include <set>

namespace rigup {

/// A device and an inode, which name a file in every mount namespace.
using FileIdentity = std::pair<uint64_t, uint64_t>;

/// The processes of a build. A process group won't do: ninja gives each command its own.
class ProcessTree {
public:
    /// With no `mark`, all that descend from this process, which must be a subreaper.
    /// Otherwise those that have the variable `mark` (NAME=VALUE), and their descendants. That finds a container's
    /// processes, which descend from its engine, and spares the engine's own.
    explicit ProcessTree(std::string mark) : mark_(std::move(mark)) {}

    /// Those that are alive now, oldest first.
    std::vector<pid_t> members();
    /// Suspends them all, so that none can start another or open a file, and returns them.
    std::vector<pid_t> freeze();

private:
    std::string mark_;
    /// Each member's start time and id. One stays a member when its parent is gone.
    std::set<std::pair<uint64_t, pid_t>> known_;
};

/// What a process has open for writing, except to append, as logs are.
std::set<FileIdentity> files_being_written(pid_t process);

} // namespace rigup
