#pragma once

#include "sources/wheel/pages.hpp"
#include "store/store.hpp"

namespace rigup {

/// Joins the network, the source formats and the store. Opens nothing until it is used.
class Fetcher : Immovable {
public:
    Fetcher(Cache cache, Sources sources, const Variables& variables, bool offline, Reporter& reporter);

    const Cache& cache() const { return cache_; }
    Reporter& reporter() const { return http_.reporter(); }
    Http& http() { return http_; }
    Documents& documents() { return documents_; }
    wheel::Pages& pages() { return pages_; }
    /// From the first call on, the cache is not pruned.
    Store& store();

    /// See Download::urls.
    Strings urls(const Artifact& artifact, size_t attempt = 0);
    /// Puts into the blob cache what the bundle or the remote cache has of the base with this manifest.
    void warm_base(const std::string& digest);

private:
    Package unpack(const Artifact& artifact, Source& archive, ContentSink& sink) const;

    Cache cache_;
    Http http_;
    Documents documents_;
    wheel::Pages pages_;
    std::once_flag store_opened_;
    std::unique_ptr<Store> store_;
};

} // namespace rigup
