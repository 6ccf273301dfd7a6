#pragma once

#include "base/text.hpp"

namespace rigup::cli {

/// An option, or what stands by itself, as a shell completes it.
struct Completion {
    enum class Paths : uint8_t { none, files, folders };

    /// Such as `-o` and `--output`; empty for what stands by itself.
    Strings flags;
    std::string help;
    bool takes_value = false;
    /// Plain words, which need no quoting.
    Strings words;
    Paths paths = Paths::none;
};

struct CommandCompletion {
    /// Empty for the options that all commands share.
    std::string name;
    std::string summary;
    std::vector<Completion> options;
    bool takes_command = false;
};

/// The first of `commands` has the shared options.
std::string bash_completions(const std::vector<CommandCompletion>& commands);
std::string zsh_completions(const std::vector<CommandCompletion>& commands);
std::string fish_completions(const std::vector<CommandCompletion>& commands);

} // namespace rigup::cli
