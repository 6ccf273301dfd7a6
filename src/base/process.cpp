#include "base/process.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace rigup {
namespace {

/// Everything that execve needs, prepared ahead because a forked child may not allocate.
class Image {
public:
    Image(fs::path program, const Command& command)
        : program_(std::move(program)), directory_(command.directory), arguments_(command.arguments) {
        for (const auto& [name, value] : command.variables) {
            variables_.push_back(fmt::format("{}={}", name, value));
        }
        argv_ = pointers(arguments_);
        envp_ = pointers(variables_);
    }

    void execute() const {
        if (!directory_.empty() && chdir(directory_.c_str()) != 0) {
            return;
        }
        // Libraries may ignore SIGPIPE, and the command would inherit that.
        std::ignore = std::signal(SIGPIPE, SIG_DFL);
        // Unlike execve, this gives a script with no shebang to the shell, as shells do.
        execvpe(program_.c_str(), argv_.data(), envp_.data());
    }

private:
    static std::vector<char*> pointers(Strings& strings) {
        std::vector<char*> result;
        for (auto& text : strings) {
            result.push_back(text.data());
        }
        result.push_back(nullptr);
        return result;
    }

    fs::path program_;
    fs::path directory_;
    Strings arguments_;
    Strings variables_;
    std::vector<char*> argv_;
    std::vector<char*> envp_;
};

/// Reads both pipes until the child ends, even if something that it started keeps them open.
int collect(pid_t child, const Pipe& output, const Pipe& errors, Outcome& outcome) {
    std::array<pollfd, 2> pipes{{{output.reader.descriptor(), POLLIN, 0}, {errors.reader.descriptor(), POLLIN, 0}}};
    const std::array texts{&outcome.output, &outcome.errors};
    std::array<char, 16 * kibibyte> buffer{};
    int status = 0;
    bool ended = false;
    while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
        if (TEMP_FAILURE_RETRY(poll(pipes.data(), pipes.size(), ended ? 0 : 200)) <= 0) {
            if (ended) {
                break;
            }
            ended = waitpid(child, &status, WNOHANG) == child;
        }
        for (size_t i = 0; i < pipes.size(); ++i) {
            if (pipes[i].revents == 0) {
                continue;
            }
            if (const ssize_t count = read(pipes[i].fd, buffer.data(), buffer.size()); count > 0) {
                texts[i]->append(buffer.data(), count);
            } else {
                pipes[i].fd = -1;
            }
        }
    }
    if (!ended) {
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    }
    return exit_status_of(status);
}

} // namespace

Pipe::Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw os_error("cannot create a pipe");
    }
    reader = File(ends[0], "a pipe");
    writer = File(ends[1], "a pipe");
}

int exit_status_of(int wait_status) {
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

std::optional<fs::path> find_program(const std::string& name, const Variables& variables) {
    if (name.contains('/')) {
        return name;
    }
    for (const auto& folder : split(variables.contains("PATH") ? variables.at("PATH") : "/usr/bin:/bin", ":")) {
        fs::path candidate = fs::path(folder) / name;
        if (access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) {
            return candidate;
        }
    }
    return std::nullopt;
}

Outcome run_command(const Command& command) {
    const auto program = find_program(command.arguments.front(), command.variables);
    if (!program || access(program->c_str(), X_OK) != 0) {
        throw Error("cannot run {}: there is no such program", command.arguments.front());
    }
    const Image image(*program, command);
    const File input = command.input.empty() ? File::read_only("/dev/null") : nameless_file(command.input);
    Pipe output;
    Pipe errors;
    const pid_t child = fork();
    if (child < 0) {
        throw os_error("cannot start {}", program->native());
    }
    if (child == 0) {
        // A helper that outlived a killed rigup would race with the next one.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(input.descriptor(), STDIN_FILENO);
        dup2(output.writer.descriptor(), STDOUT_FILENO);
        dup2(errors.writer.descriptor(), STDERR_FILENO);
        image.execute();
        _exit(126);
    }
    output.writer = {};
    errors.writer = {};
    Outcome outcome;
    outcome.status = collect(child, output, errors, outcome);
    return outcome;
}

int become_command(const Command& command) {
    const auto program = find_program(command.arguments.front(), command.variables);
    if (!program) {
        return ENOENT;
    }
    Image(*program, command).execute();
    return errno;
}

} // namespace rigup
