#include "sbom/bill.hpp"

#include "base/digest.hpp"
#include "base/path.hpp"
#include "lock/lock_file.hpp"
#include "lock/queries.hpp"
#include "sbom/contents.hpp"
#include "sbom/package_url.hpp"

namespace rigup::sbom {
namespace {

/// The lock has no licence for debs and wheels, and does not know the Python distributions in other packages.
bool has_more_to_say(const Artifact& artifact) {
    switch (artifact.kind) {
    case Artifact::Kind::conda:
        return artifact.noarch == "python" || std::ranges::contains(artifact.dependency_names(), "python");
    case Artifact::Kind::rpm: return artifact.name.contains("python");
    case Artifact::Kind::archive: return !artifact.is_redist();
    default: return true;
    }
}

/// The same for a package and for a dependency that names it.
std::string dependency_key(Artifact::Kind kind, const std::string& name) {
    const bool is_python = kind == Artifact::Kind::wheel || kind == Artifact::Kind::sdist;
    return is_python ? "python " + normalized_name(name) : fmt::format("{} {}", name_of(kind), name);
}

class BillWriter {
public:
    explicit BillWriter(BasedToolchain& based)
        : based_(based), toolchain_(based.toolchain()),
          distribution_(value_of(toolchain_.choices, distribution_choice)) {
        const std::string& name = based.recipe().name;
        // The version is what an image has in its label org.rigup.lock.
        components_.push_back({.role = Component::Role::toolchain,
                               .name = name.empty() ? "toolchain" : name,
                               .version = "sha256:" + sha256_of(format_lock({{toolchain_}}))});
    }

    std::vector<Component> write() && {
        if (based_.base() != nullptr) {
            add_base(*based_.base());
        }
        Artifacts to_read;
        for (const auto& package : toolchain_.packages) {
            const size_t position = add_package(*package);
            components_.front().contains.insert(position);
            if (toolchain_.requested.contains(package->name)) {
                components_.front().needs.insert(position);
            }
            if (has_more_to_say(*package)) {
                to_read.push_back(package);
            }
        }
        if (!to_read.empty()) {
            based_.fetcher().store().with_packages(to_read, std::bind_front(&BillWriter::add_contents, this));
        }
        for (const auto& package : toolchain_.packages) {
            add_needs(*package);
        }
        return std::move(components_);
    }

private:
    size_t add(Component component) {
        const auto [found, is_new] = by_url_.emplace(component.package_url, components_.size());
        if (is_new) {
            components_.push_back(std::move(component));
        }
        return found->second;
    }

    size_t position_of(const Artifact& artifact) const { return by_url_.at(package_url(artifact, distribution_)); }

    size_t add_package(const Artifact& artifact) {
        return by_dependency_[dependency_key(artifact.kind, artifact.name)] =
                   add({.name = artifact.name,
                        .version = artifact.version,
                        .package_url = package_url(artifact, distribution_),
                        .file_name = artifact.file_name(),
                        .download_url = download_url(artifact),
                        .sha256 = artifact.sha256,
                        .license = License::parse(artifact.license)});
    }

    void add_base(BaseImage& image) {
        const std::string& digest = image.image().manifest.digest;
        const size_t base = add({.role = Component::Role::base,
                                 .name = std::string(name_of(trim(image.reference().repository, "/"))),
                                 .version = digest,
                                 .package_url = package_url(image.reference(), digest, toolchain_.platform),
                                 .sha256 = oci::hex_of(digest)});
        components_.front().needs.insert(base);
        if (const StringMap release = image.system_files().os_release(); release.contains("ID")) {
            // A rolling release has no version.
            distribution_ = trim(value_of(release, "ID") + "-" + value_of(release, "VERSION_ID"), "-");
        }
        const Strings removed = split(value_of(toolchain_.choices, removed_packages_choice), " ");
        for (const auto& package : based_.base_packages()) {
            const Artifact* newer = toolchain_.find(package->kind, package->name);
            // A root may hold one library for two architectures.
            const auto is_for_all = [](const Artifact& one) { return one.build == "all" || one.build == "noarch"; };
            const bool is_upgraded =
                newer != nullptr && (newer->build == package->build || is_for_all(*newer) || is_for_all(*package));
            if (!is_upgraded && !std::ranges::contains(removed, package->name)) {
                const size_t position = add_package(*package);
                components_[base].contains.insert(position);
            }
        }
    }

    void add_contents(const std::vector<StoredPackage>& packages) {
        const std::vector<StringMap> texts = license_texts(packages);
        for (size_t i = 0; i < packages.size(); ++i) {
            const Artifact& artifact = *packages[i].artifact;
            const size_t holder = position_of(artifact);
            components_[holder].license = declared_license(packages[i], texts[i]);
            for (auto& [name, version, license, is_vendored] : distributions_inside(packages[i])) {
                const size_t inside = add({.name = name,
                                           .version = version,
                                           .package_url = package_url("pypi", name, version),
                                           .license = std::move(license)});
                components_[holder].contains.insert(inside);
                // A wheel may need what conda provides, but never another package's vendored copy.
                if (artifact.kind == Artifact::Kind::conda && !is_vendored) {
                    by_dependency_.emplace(dependency_key(Artifact::Kind::wheel, name), inside);
                }
            }
        }
    }

    void add_needs(const Artifact& artifact) {
        const size_t position = position_of(artifact);
        for (const auto& name : artifact.dependency_names()) {
            const auto found = by_dependency_.find(dependency_key(artifact.kind, name));
            if (found != by_dependency_.end() && found->second != position) {
                components_[position].needs.insert(found->second);
            }
        }
    }

    BasedToolchain& based_;
    const Toolchain& toolchain_;
    std::string distribution_;
    std::vector<Component> components_;
    std::map<std::string, size_t> by_url_;
    std::map<std::string, size_t> by_dependency_;
};

} // namespace

Bill bill_of(BasedToolchain& toolchain, int64_t created) {
    return {BillWriter(toolchain).write(), created};
}

} // namespace rigup::sbom
