#pragma once

#include "base/file.hpp"
#include "base/machine.hpp"

namespace rigup {

struct Command {
    /// The program is sought on the PATH of `variables`.
    Strings arguments;
    Variables variables;
    fs::path directory;
    /// For `run_command`.
    std::string input;
};

struct Outcome {
    /// The exit status, or 128 plus the signal.
    int status = 0;
    std::string output;
    std::string errors;
};

struct Pipe {
    Pipe();
    File reader;
    File writer;
};

/// As a shell reports what waitpid gives.
int exit_status_of(int wait_status);

std::optional<fs::path> find_program(const std::string& name, const Variables& variables);

/// Runs a command to its end, collecting what it prints.
Outcome run_command(const Command& command);

/// Becomes the command, so that its status and signals are the caller's. Returns errno if that fails.
int become_command(const Command& command);

} // namespace rigup
