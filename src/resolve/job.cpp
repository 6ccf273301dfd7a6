#include "resolve/job.hpp"

#include "base/digest.hpp"
#include "base/parallel.hpp"

namespace rigup {

Artifacts Job::pinned(std::initializer_list<Artifact::Kind> kinds) const {
    Artifacts packages = previous.packages;
    std::erase_if(packages, [&](const auto& package) { return !std::ranges::contains(kinds, package->kind); });
    return packages;
}

void Measurer::complete(Artifacts& artifacts, const Artifacts& previous) {
    std::vector<ArtifactPtr*> incomplete;
    for (auto& artifact : artifacts) {
        if (!is_sha256(artifact->sha256) || artifact->size == 0) {
            incomplete.push_back(&artifact);
        }
    }
    const auto measure = [&](size_t i) {
        Artifact artifact = **incomplete[i];
        const std::string known = is_sha256(artifact.sha256) ? artifact.sha256 : "";
        const auto earlier = std::ranges::find_if(previous, [&](const auto& other) {
            return other->location == artifact.location && (known.empty() || other->sha256 == known);
        });
        const auto fetch = [&] {
            if (known.empty()) {
                fetcher_.reporter().info("Fetching {} to pin its hash", artifact.file_name());
            }
            return fetcher_.http().measure(fetcher_.urls(artifact), {known});
        };
        const Http::Measure found = earlier != previous.end() ? Http::Measure{(*earlier)->sha256, (*earlier)->size}
                                                              : measures_.get({artifact.location, known}, fetch);
        artifact.sha256 = found.sha256;
        artifact.size = found.size;
        *incomplete[i] = std::make_shared<const Artifact>(std::move(artifact));
    };
    parallel_for(incomplete.size(), measure, connection_count);
}

} // namespace rigup
