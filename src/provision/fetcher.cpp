#include "provision/fetcher.hpp"

#include "sources/archive/unpack.hpp"
#include "sources/conda/unpack.hpp"
#include "sources/wheel/unpack.hpp"

namespace rigup {

Fetcher::Fetcher(Cache cache, Sources sources, const Variables& variables, bool offline, Reporter& reporter)
    : cache_(std::move(cache)), http_(std::move(sources), variables, offline, reporter),
      documents_(http_, cache_.indexes()), pages_(documents_) {}

Store& Fetcher::store() {
    std::call_once(store_opened_, [&] {
        store_ = std::make_unique<Store>(
            cache_, http_, Formats{std::bind_front(&Fetcher::urls, this), std::bind_front(&Fetcher::unpack, this)});
    });
    return *store_;
}

Strings Fetcher::urls(const Artifact& artifact, size_t attempt) {
    if (artifact.is_system_package()) {
        Strings all = http_.sources().urls(artifact.location);
        for (const auto& mirror : artifact.mirrors) {
            all.append_range(http_.sources().urls(http_.sources().parse(mirror)));
        }
        // The lock's hash vouches for the file.
        for (const auto& url : all) {
            http_.allow_plain_http(url);
        }
        std::ranges::rotate(all, all.begin() + static_cast<ptrdiff_t>(attempt % all.size()));
        return all;
    }
    const bool is_on_a_page = artifact.kind == Artifact::Kind::wheel || artifact.kind == Artifact::Kind::sdist;
    return is_on_a_page ? pages_.urls(artifact, attempt) : http_.sources().urls(artifact.location, attempt);
}

void Fetcher::warm_base(const std::string& /*digest*/) {}

Package Fetcher::unpack(const Artifact& artifact, Source& archive, ContentSink& sink) const {
    switch (artifact.kind) {
    case Artifact::Kind::deb:
    case Artifact::Kind::rpm: throw Error("not available yet");
    case Artifact::Kind::conda: return conda::unpack(artifact, archive, sink);
    case Artifact::Kind::archive: return archives::unpack(artifact, archive, sink);
    case Artifact::Kind::wheel: return wheel::unpack(artifact, archive, sink, reporter());
    case Artifact::Kind::sdist: return wheel::keep_sdist(artifact, archive, sink);
    }
    std::unreachable();
}

} // namespace rigup
