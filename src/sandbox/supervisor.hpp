#pragma once

#include "base/process.hpp"

namespace rigup {

/// Runs bubblewrap as if the command inside were this process: its status is returned, signals reach it, and it ends
/// if this process is killed. bubblewrap must write its --info-fd to `info`.
int supervise_bubblewrap(const Command& bubblewrap, Pipe& info);

} // namespace rigup
