#pragma once

#include "handoff/path_moves.hpp"
#include "handoff/state_file.hpp"

namespace rigup {

/// Writes a state's files into the workdir, with their times, and with the old paths in them replaced.
/// `present` is what the folders hold already, and must not conflict with the state. After a failure, what was
/// created is gone again. `changed_time` is for files whose meaning the moves change.
void restore_saved_files(StateReader& state, const fs::path& workdir, const Snapshot& present, const PathMoves& moves,
                         int64_t changed_time);

} // namespace rigup
