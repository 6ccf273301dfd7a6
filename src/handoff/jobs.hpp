#pragma once

#include "base/machine.hpp"
#include "recipe/recipe.hpp"

namespace rigup {

/// What `MAX_JOBS: auto` comes to on this machine.
inline uint64_t automatic_job_count(const Recipe& recipe) {
    return std::clamp<uint64_t>(memory_size() / recipe.build.memory_per_job, 1, core_quota());
}

} // namespace rigup
