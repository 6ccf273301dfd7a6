#include "handoff/supervision.hpp"

#include "base/process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace rigup {
namespace {

using namespace std::chrono_literals;
using Instant = std::chrono::steady_clock::time_point;

constexpr int timeout_status = 124;
constexpr auto grace_period = 10s;
/// Only a child's end is signalled, so the rest of the tree is polled.
constexpr auto poll_interval = 50ms;

Instant after(std::chrono::nanoseconds time) {
    return std::chrono::steady_clock::now() + time;
}

bool has_passed(Instant instant) {
    return std::chrono::steady_clock::now() >= instant;
}

/// Holds signals back to be taken one by one, except those that the caller ignores, as under nohup.
class HeldSignals : Immovable {
public:
    HeldSignals() {
        std::ignore = std::signal(SIGCHLD, SIG_DFL);
        sigemptyset(&held_);
        for (const int number : {SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
            if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
                sigaddset(&held_, number);
            }
        }
        pthread_sigmask(SIG_BLOCK, &held_, &original_);
    }
    ~HeldSignals() { release(); }

    void release() const { pthread_sigmask(SIG_SETMASK, &original_, nullptr); }

    /// With the number 0 when none came in time.
    siginfo_t next(Instant deadline) const {
        const int64_t left = std::max<int64_t>((deadline - std::chrono::steady_clock::now()) / 1ns, 0);
        const timespec wait{.tv_sec = left / nanoseconds_per_second, .tv_nsec = left % nanoseconds_per_second};
        siginfo_t signal{};
        return sigtimedwait(&held_, &signal, &wait) > 0 ? signal : siginfo_t{};
    }

private:
    sigset_t held_{};
    sigset_t original_{};
};

class Supervisor {
public:
    Supervisor(const Supervised& command, Reporter& reporter)
        : command_(command), reporter_(reporter), tree_(command.mark) {}

    Ending run() && {
        constexpr uint64_t century = 100ULL * 365 * 24 * 3600;
        time_limit_ =
            after(std::chrono::seconds(command_.timeout == 0 ? century : std::min(command_.timeout, century)));
        start();
        while (!status_ && !has_passed(time_limit_)) {
            attend(time_limit_);
        }
        ending_.timed_out = !status_;
        if (!status_) {
            stop_gracefully();
        } else if (ending_.signal != 0) {
            await(after(grace_period), [&] { return tree_.members().empty(); });
        }
        if (ending_.timed_out || ending_.signal != 0) {
            kill_the_rest();
        }
        ending_.status = ending_.timed_out ? timeout_status : status_.value_or(128 + SIGKILL);
        return std::move(ending_);
    }

private:
    void start() {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        child_ = fork();
        if (child_ < 0) {
            throw os_error("cannot start the build");
        }
        if (child_ > 0) {
            return;
        }
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signals_.release();
        try {
            _exit(in_context("cannot start the build", command_.start));
        } catch (const Error& error) {
            reporter_.report(error);
            _exit(1);
        }
    }

    /// Deals with one signal.
    void attend(Instant deadline) {
        const siginfo_t signal = signals_.next(deadline);
        if (signal.si_signo == SIGALRM) {
            time_limit_ = after(0s);
        } else if (signal.si_signo == SIGUSR1 || signal.si_signo == SIGUSR2) {
            signal_child(signal.si_signo);
        } else if (signal.si_signo != 0 && signal.si_signo != SIGCHLD) {
            ending_.signal = signal.si_signo;
            // The terminal's keys reach the whole process group, but its hangup only the session's leader.
            if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP) {
                resume_with(tree_.freeze(), signal.si_signo);
            }
        }
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child_) {
                status_ = exit_status_of(status);
            }
        }
    }

    bool await(Instant deadline, const std::function<bool()>& is_done) {
        while (!is_done()) {
            if (has_passed(deadline)) {
                return false;
            }
            attend(after(poll_interval));
        }
        return true;
    }

    void signal_child(int signal) const {
        if (!status_) {
            kill(child_, signal);
        }
    }

    /// All have the signal before any runs on, so ninja takes no dying compiler for a failed one.
    void resume_with(const std::vector<pid_t>& frozen, int signal) const {
        for (const int number : {signal, SIGCONT}) {
            for (const pid_t process : frozen) {
                kill(process, number);
            }
        }
        // A sandbox that is still starting has no process to be seen.
        if (frozen.empty()) {
            signal_child(signal);
        }
    }

    std::vector<pid_t> freeze_and_note_files() {
        std::vector<pid_t> frozen = tree_.freeze();
        for (const pid_t process : frozen) {
            ending_.unfinished.merge(files_being_written(process));
        }
        return frozen;
    }

    void stop_gracefully() {
        reporter_.info("The time is up: stopping the build");
        const Instant deadline = after(grace_period);
        std::vector<pid_t> frozen = freeze_and_note_files();
        // When a container's first process ends, the engine kills the others, so that one goes last.
        if (!command_.mark.empty() && frozen.size() > 1) {
            resume_with({frozen.begin() + 1, frozen.end()}, SIGTERM);
            await(deadline - grace_period / 2, [&] { return tree_.members().size() <= 1; });
            frozen = tree_.freeze();
        }
        resume_with(frozen, SIGTERM);
        await(deadline, [&] { return status_ && tree_.members().empty(); });
    }

    void kill_the_rest() {
        if (const std::vector<pid_t> frozen = freeze_and_note_files(); !frozen.empty()) {
            reporter_.warn("killing what is left of the build, which did not stop within {} s", grace_period / 1s);
            resume_with(frozen, SIGKILL);
        }
        if (!await(after(grace_period), [&] { return status_ && tree_.members().empty(); })) {
            signal_child(SIGKILL);
            reporter_.warn("some of the build's processes could not be stopped");
        }
    }

    const Supervised& command_;
    Reporter& reporter_;
    HeldSignals signals_;
    ProcessTree tree_;
    pid_t child_ = 0;
    Instant time_limit_;
    std::optional<int> status_;
    Ending ending_;
};

} // namespace

Ending supervise(const Supervised& command, Reporter& reporter) {
    return Supervisor(command, reporter).run();
}

} // namespace rigup
