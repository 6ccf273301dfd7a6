#pragma once

#include "import/machine.hpp"

namespace rigup::importing {

/// Just past the string, here-string, brackets or escape that starts at `at`; for any other character, past that.
/// What is never closed ends with the text.
size_t end_of_powershell_part(std::string_view text, size_t at);
/// The pieces between any of `separators` outside strings, brackets and comments.
std::vector<std::string_view> powershell_pieces(std::string_view text, std::string_view separators);

/// PowerShell's expressions, as far as workflows use them for versions and names. The rest is unknown.
struct PowerShellValues {
    Machine& machine;
    /// The value of the statements inside `( )`.
    std::function<Value(std::string_view)> play;
    /// By name in lower case. `$env:` is the machine's.
    std::map<std::string, Value> variables;

    Value expression(std::string_view text);
    /// An argument of a command.
    Strings argument(std::string_view word);
    Value variable(std::string_view name) const;
    /// The name that the machine has for `$env:NAME`, whatever its letter case.
    std::string environment_name(std::string_view name) const;
};

} // namespace rigup::importing
