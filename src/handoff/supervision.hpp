#pragma once

#include "base/reporter.hpp"
#include "handoff/process_tree.hpp"

namespace rigup {

struct Supervised {
    /// Runs in a child process, which it may replace. Returns the exit status.
    std::function<int()> start;
    /// In seconds; 0 for none.
    uint64_t timeout = 0;
    /// For a command in a sandbox: see ProcessTree.
    std::string mark;
};

struct Ending {
    int status = 0;
    bool timed_out = false;
    /// The signal that asked this process to stop, if one did.
    int signal = 0;
    /// What was being written when the time ran out, and so may be incomplete.
    std::set<FileIdentity> unfinished;
};

/// Waits for a command that keeps this process's terminal and process group. Signals that ask for a stop reach all its
/// processes. At the timeout, or at SIGALRM, they get SIGTERM, and those that are left after a while SIGKILL.
/// There must be no other thread.
Ending supervise(const Supervised& command, Reporter& reporter);

} // namespace rigup
