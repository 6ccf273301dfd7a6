#pragma once

#include "store/cache.hpp"

namespace rigup {

struct CacheSummary {
    size_t packages = 0;
    /// Without the prefixes.
    uint64_t bytes = 0;
    /// That were installed from this cache and still exist.
    size_t prefixes = 0;
};

CacheSummary summarize_cache(const Cache& cache);

/// Removes the packages that no prefix has, the indexes, images' layers and bases, and what killed processes left.
/// Returns the bytes freed.
uint64_t prune_cache(const Cache& cache, Reporter& reporter);

/// Removes everything but the prefixes in which a command is running. Returns the bytes freed.
uint64_t clean_cache(const Cache& cache, Reporter& reporter);

} // namespace rigup
