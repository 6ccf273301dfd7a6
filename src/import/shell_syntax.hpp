#pragma once

#include "base/text.hpp"

namespace rigup::importing {

/// A part of a bash script. Words are as written, with their quotes.
struct ShellNode {
    enum class Kind : uint8_t {
        /// `words`; also `[[ ]]`.
        command,
        sequence,
        pipeline,
        /// `children` with `words` between them, each && or ||.
        chain,
        negation,
        subshell,
        /// `children` are conditions and bodies in turn, and perhaps a last body.
        branch,
        /// `for`: the variable and the values, and one body.
        each,
        /// `while` and the like, whose end can't be foreseen.
        repeat,
        /// `case`: one word; each child is a body whose `words` are its patterns.
        choice,
        /// The name and one body.
        function,
    };
    struct Redirection {
        /// Such as `>>`, `2>` or `<<`.
        std::string operation;
        /// For a here-document, its text; the operation is `<<'` if that is not expanded.
        std::string target;
    };

    Kind kind = Kind::command;
    /// From 0.
    size_t line = 0;
    Strings words;
    std::vector<ShellNode> children;
    std::vector<Redirection> redirections;
};

ShellNode parse_shell(std::string_view script);
/// The words inside the brackets of an array.
Strings shell_words_in(std::string_view list);

/// Just past the quotes, `$( )`, `${ }`, `( )` or backslash that starts at `at`; for any other character, past that.
size_t end_of_shell_part(std::string_view text, size_t at, int depth = 0);

} // namespace rigup::importing
