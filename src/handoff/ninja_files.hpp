#pragma once

#include "handoff/path_moves.hpp"

// ninja runs a command again if its hash is not the one in .ninja_log, or if a header in .ninja_deps is gone.
// Both happen when absolute paths change.

namespace rigup {

/// The commands in what `ninja -t compdb` prints.
Strings commands_in_compdb(const std::string& json);

/// Gives each of `commands` that the log has the hash that it has after the moves, unless they change its result.
std::string move_ninja_log(std::string_view log, const Strings& commands, const PathMoves& moves);
/// Nothing for a format that rigup does not know.
std::optional<std::string> move_ninja_deps(std::string_view deps, const PathMoves& moves);

} // namespace rigup
