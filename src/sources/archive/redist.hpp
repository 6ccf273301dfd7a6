#pragma once

#include "base/memo.hpp"
#include "base/request.hpp"
#include "lock/lock.hpp"
#include "net/documents.hpp"

namespace rigup::archives {

/// NVIDIA's redist manifests, each fetched once. Safe from any thread.
class Redist : Immovable {
public:
    explicit Redist(Documents& documents) : documents_(documents) {}

    /// Adds the components to `toolchain`, and notes the manifest among its choices.
    /// `pinned_label` is the manifest to keep if it still fits.
    void resolve(const RedistRequest& request, const std::string& pinned_label, Toolchain& toolchain);

    /// The key in a toolchain's choices for the manifest of a product.
    static std::string choice_key(const std::string& product) { return product + "-manifest"; }

private:
    /// By component, then by platform or "platform/variant".
    using Manifest = std::map<std::string, std::map<std::string, Artifact>>;

    const std::optional<Manifest>& manifest(const std::string& product, const std::string& label);
    Manifest parse_manifest(const Location& folder, const std::string& text) const;
    const Strings& listed_labels(const std::string& product);
    Strings candidate_labels(const RedistRequest& request);
    static const Artifact* build_of(const Manifest& manifest, const Strings& names, const RedistRequest& request,
                                    const Platform& platform);
    static void add_components(const Manifest& manifest, const RedistRequest& request, Toolchain& toolchain);

    Documents& documents_;
    Memo<std::pair<std::string, std::string>, std::optional<Manifest>> manifests_;
    Memo<std::string, Strings> listings_;
};

} // namespace rigup::archives
