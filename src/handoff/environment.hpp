#pragma once

#include "handoff/activation.hpp"
#include "lock/lock.hpp"
#include "recipe/recipe.hpp"

namespace rigup {

/// An image may run anywhere, so `MAX_JOBS: auto` has no value in one.
enum class Audience : uint8_t { this_machine, any_machine };

/// What a toolchain does to the caller's variables: the packages' activation, then the toolkits' variables, then
/// the recipe's `env`.
EnvironmentChange toolchain_environment(EnvironmentChange activation, const Recipe& recipe, const Toolchain& toolchain,
                                        const Variables& caller, Audience audience);

/// For `gcc: system`: fails unless the machine's compiler suits the recipe's CUDA.
void check_system_gcc(const Recipe& recipe, const Variables& caller);

} // namespace rigup
