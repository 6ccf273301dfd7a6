#pragma once

#include "handoff/activation.hpp"
#include "lock/lock.hpp"
#include "recipe/recipe.hpp"

namespace rigup {

/// What `run`, `shell` and `env` do to the caller's variables: the packages' activation, then the toolkits'
/// variables, then the recipe's `env`.
EnvironmentChange toolchain_environment(const fs::path& prefix, const Recipe& recipe, const Toolchain& toolchain,
                                        const Variables& caller, Reporter& reporter);

/// For `gcc: system`: fails unless the machine's compiler suits the recipe's CUDA.
void check_system_gcc(const Recipe& recipe, const Variables& caller);

} // namespace rigup
