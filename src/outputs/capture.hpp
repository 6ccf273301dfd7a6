#pragma once

#include "tree/tree.hpp"

namespace rigup {

/// Makes `tree` what `folder`, where it was installed, now holds. What scripts made or changed becomes generated
/// nodes with a fixed time. Bytecode that they left is dropped: it records when it was compiled.
void capture_changes(const fs::path& folder, Tree& tree);

} // namespace rigup
