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

struct Pruned {
    uint64_t freed = 0;
    /// As CacheSummary counts it.
    uint64_t left = 0;
};

/// Removes the packages that no prefix has, the indexes, images' layers and bases, and what killed processes left:
/// all of that, or the least recently used until `max_size` is met. It waits for no command, and spares what one uses.
Pruned prune_cache(const Cache& cache, std::optional<uint64_t> max_size, Reporter& reporter);

/// Removes everything but the prefixes in which a command is running. Returns the bytes freed.
uint64_t clean_cache(const Cache& cache, Reporter& reporter);

} // namespace rigup
