#include "sandbox/supervisor.hpp"

#include "base/error.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace rigup {
namespace {

/// 0 when bubblewrap failed before it had a child.
pid_t read_child_pid(const File& info) {
    std::string text;
    std::array<char, 256> buffer{};
    while (!text.contains('}')) {
        const ssize_t count = read(info.descriptor(), buffer.data(), buffer.size());
        if (count <= 0) {
            return 0;
        }
        text.append(buffer.data(), count);
    }
    const Strings words = split(cut(text, "\"child-pid\"").second, ":,}\n");
    return words.empty() ? 0 : static_cast<pid_t>(parse_count(words.front()).value_or(0));
}

/// A process that kills `command` when the returned pipe closes with nothing written to it.
File start_watchdog(pid_t command) {
    Pipe pipe;
    if (fork() == 0) {
        for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, pipe.writer.descriptor()}) {
            close(descriptor);
        }
        if (char done = 0; read(pipe.reader.descriptor(), &done, 1) == 0) {
            kill(command, SIGKILL);
        }
        _exit(0);
    }
    return std::move(pipe.writer);
}

} // namespace

// bubblewrap passes on no signal, and dies of the terminal's. So signals go straight to its child, which this process
// inherits if bubblewrap goes first.
int supervise_bubblewrap(const Command& bubblewrap, Pipe& info) {
    sigset_t handled;
    sigset_t original;
    sigemptyset(&handled);
    for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE}) {
        sigaddset(&handled, number);
    }
    std::ignore = std::signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &handled, &original);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t wrapper = fork();
    if (wrapper < 0) {
        throw os_error("cannot start bubblewrap");
    }
    if (wrapper == 0) {
        pthread_sigmask(SIG_SETMASK, &original, nullptr);
        become_command(bubblewrap);
        _exit(126);
    }
    info.writer = {};
    const pid_t command = read_child_pid(info.reader);
    const File watchdog = command > 0 ? start_watchdog(command) : File();
    for (;;) {
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            const bool is_orphaned = ended == wrapper && WIFSIGNALED(status) && command > 0 && kill(command, 0) == 0;
            if (ended == command || (ended == wrapper && !is_orphaned)) {
                std::ignore = write(watchdog.descriptor(), "", 1);
                return exit_status_of(status);
            }
        }
        // What the terminal sends has reached the command already.
        if (siginfo_t sent{};
            sigwaitinfo(&handled, &sent) > 0 && sent.si_signo != SIGCHLD && sent.si_code != SI_KERNEL) {
            kill(command > 0 ? command : wrapper, sent.si_signo);
        }
    }
}

} // namespace rigup
