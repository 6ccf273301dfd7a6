#pragma once

#include "base/pins.hpp"
#include "net/downloads.hpp"
#include "store/cache.hpp"
#include "store/stored_package.hpp"

namespace rigup {

/// What the store needs to know of source formats.
struct Formats {
    /// How to fetch an artifact for `consume`.
    std::function<Download(const ArtifactPtr&, std::string_view purpose, std::function<void(Source&)> consume)>
        download_of;
    std::function<Package(const Artifact&, Source&, ContentSink&)> unpack;
    /// As download_all.
    std::function<void(std::vector<Download>)> download;
};

/// No index gives unpacked sizes; this applies the ratios of real CUDA packages, wheels and debs.
uint64_t estimated_unpacked_size(const Artifact& artifact);

/// Verified content, by SHA-256. While a store is open, nothing that it has given out is pruned.
class Store : Immovable {
public:
    /// Called on a fetching thread, as soon as a package is in the store.
    using OnFetched = std::function<void(const StoredPackage&)>;

    Store(Cache cache, Http& http, Formats formats);

    /// Fetches what is absent or damaged. The result is in the order of `artifacts`.
    std::vector<StoredPackage> obtain(const Artifacts& artifacts, const OnFetched& on_fetched = {});
    /// Calls `use` with the packages, and again with fresh copies for as long as it finds one damaged.
    void with_packages(const Artifacts& artifacts, const std::function<void(const std::vector<StoredPackage>&)>& use,
                       const OnFetched& on_fetched = {});

    const Cache& cache() const { return cache_; }
    /// The name of an artifact's folder.
    static std::string key_of(const Artifact& artifact);

private:
    using Slots = std::map<std::string, StoredPackage>;
    void open_present(std::vector<Slots::value_type*>& missing) const;
    void fetch(const std::vector<Slots::value_type*>& claimed, const OnFetched& on_fetched);

    Cache cache_;
    Http& http_;
    Formats formats_;
    FileLock in_use_;
    Pins pins_;
    KeyedLocks fetching_;
    std::atomic<size_t> busy_threads_ = 0;
    std::mutex one_caller_;
};

} // namespace rigup
