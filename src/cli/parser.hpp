#pragma once

#include "cli/command.hpp"

namespace rigup::cli {

struct Invocation {
    /// Null when --help or --version has been answered.
    const Subcommand* command = nullptr;
    Arguments arguments;
};

/// `words` are the command line without the program's name.
Invocation parse_command_line(const Strings& words, const std::vector<Subcommand>& commands);

} // namespace rigup::cli
