#include "sources/archive/redist.hpp"

#include "base/digest.hpp"
#include "base/version_spec.hpp"

#include <simdjson.h>

namespace rigup::archives {
namespace {

/// A release that nothing lists is still found if its last number is below this.
constexpr int patches_guessed = 4;

Location folder_of(const std::string& product) {
    return {"nvidia", product + "/redist"};
}

std::string text_in(const simdjson::dom::element& object, std::string_view key) {
    std::string_view text;
    return object[key].get(text) == simdjson::SUCCESS ? std::string(text) : "";
}

} // namespace

Redist::Manifest Redist::parse_manifest(const Location& folder, const std::string& text) const {
    Manifest manifest;
    simdjson::dom::parser parser;
    for (const auto [name, component] : simdjson::dom::object(parser.parse(text))) {
        const auto add_build = [&](const std::string& key, const simdjson::dom::element& file) {
            Artifact build{.kind = Artifact::Kind::archive,
                           .name = std::string(name),
                           .version = text_in(component, "version"),
                           .build = std::string(cut(key, "/").second),
                           .location = documents_.http().sources().follow(folder, text_in(file, "relative_path")),
                           .sha256 = lowercase(text_in(file, "sha256")),
                           .size = parse_count(text_in(file, "size")).value_or(0),
                           .license = text_in(component, "license"),
                           .strip = 1};
            if (is_sha256(build.sha256) && !build.version.empty()) {
                manifest[build.name][key] = build;
            }
        };
        if (!component.is_object()) {
            continue;
        }
        for (const auto [platform, value] : component.get_object()) {
            if (!text_in(value, "relative_path").empty()) {
                add_build(std::string(platform), value);
            } else if (value.is_object()) {
                for (const auto [variant, file] : value.get_object()) {
                    add_build(join_path(platform, variant), file);
                }
            }
        }
    }
    return manifest;
}

const std::optional<Redist::Manifest>& Redist::manifest(const std::string& product, const std::string& label) {
    return manifests_.get({product, label}, [&]() -> std::optional<Manifest> {
        const std::string name = fmt::format("redistrib_{}.json", label);
        const auto document = documents_.find(folder_of(product), {name});
        if (!document) {
            return std::nullopt;
        }
        return in_context("cannot read " + name, [&] { return parse_manifest(folder_of(product), document->read()); });
    });
}

const Strings& Redist::listed_labels(const std::string& product) {
    return listings_.get(product, [&] {
        Strings labels;
        const auto listing = documents_.find(Location{"nvidia", product}, {"redist/"});
        const std::string page = listing ? listing->read() : "";
        for (std::string_view rest = cut(page, "redistrib_").second; !rest.empty();
             rest = cut(rest, "redistrib_").second) {
            labels.emplace_back(trim(rest.substr(0, rest.find_first_not_of("0123456789.")), "."));
        }
        std::erase_if(labels, [](const auto& label) { return !Version::try_parse(label); });
        return labels;
    });
}

/// Newest first.
Strings Redist::candidate_labels(const RedistRequest& request) {
    Strings labels = request.known_labels;
    labels.append_range(listed_labels(request.product));
    if (const std::string stem(trim(request.versions, ".*")); Version::try_parse(stem)) {
        const size_t numbers = split(stem, ".").size();
        for (int patch = 0; patch < patches_guessed && numbers >= 2; ++patch) {
            labels.push_back(numbers == 2 ? fmt::format("{}.{}", stem, patch) : stem);
        }
    }
    const VersionSpec wanted(request.versions);
    std::erase_if(labels, [&](const auto& label) { return !wanted.matches(label); });
    sort_unique(labels);
    std::ranges::stable_sort(labels, std::greater(), [](const auto& label) { return Version(label); });
    return labels;
}

const Artifact* Redist::build_of(const Manifest& manifest, const Strings& names, const RedistRequest& request,
                                 const Platform& platform) {
    for (const auto& name : names) {
        const auto component = manifest.find(name);
        for (const auto& key :
             {std::string(platform.nvidia_name), join_path(platform.nvidia_name, request.cuda_variant)}) {
            if (component != manifest.end() && component->second.contains(key)) {
                return &component->second.at(key);
            }
        }
    }
    return nullptr;
}

void Redist::add_components(const Manifest& manifest, const RedistRequest& request, Toolchain& toolchain) {
    std::map<std::string, Artifact> chosen;
    for (const auto& component : request.components) {
        const Artifact* build = build_of(manifest, component.names, request, toolchain.platform);
        if (build == nullptr) {
            continue;
        }
        Artifact& artifact = chosen.try_emplace(build->name, *build).first->second;
        // Older cuTENSOR has every CUDA's libraries in one archive; the build says which are wanted.
        artifact.build = request.product == "cuda" ? "" : request.cuda_variant;
        for (const auto& names : component.needs) {
            if (const Artifact* needed = build_of(manifest, names, request, toolchain.platform);
                needed != nullptr && needed != build) {
                artifact.depends.push_back(needed->name);
            }
        }
        sort_unique(artifact.depends);
        if (component.reason) {
            toolchain.requested.emplace(build->name, component.reason.key);
        }
    }
    for (auto& [name, artifact] : chosen) {
        if (toolchain.find(Artifact::Kind::archive, name) == nullptr) {
            toolchain.packages.push_back(std::make_shared<const Artifact>(std::move(artifact)));
        }
    }
}

void Redist::resolve(const RedistRequest& request, const std::string& pinned_label, Toolchain& toolchain) {
    std::optional<Error> shortfall;
    const auto try_label = [&](const std::string& label) {
        const auto& found = manifest(request.product, label);
        if (!found || found->empty()) {
            return false;
        }
        for (const auto& component : request.components) {
            if (component.is_required && build_of(*found, component.names, request, toolchain.platform) == nullptr) {
                Strings others = keys_of(*found);
                std::erase_if(others, [&](auto& name) {
                    return build_of(*found, {name}, request, toolchain.platform) == nullptr;
                });
                shortfall = shortfall.value_or(
                    component.reason.origin
                        .error("NVIDIA's manifest of {} {} has no {} for {} and CUDA {}", request.product, label,
                               cut(component.reason.text, " ").first, toolchain.platform.name,
                               request.cuda_variant.substr(4))
                        .with_hint("it has " + join(others.empty() ? keys_of(found->begin()->second) : others, ", ")));
                return false;
            }
        }
        add_components(*found, request, toolchain);
        toolchain.choices[choice_key(request.product)] = label;
        return true;
    };
    if (!pinned_label.empty() && VersionSpec(request.versions).matches(pinned_label) && try_label(pinned_label)) {
        return;
    }
    if (std::ranges::any_of(candidate_labels(request), try_label)) {
        return;
    }
    Strings known = listed_labels(request.product).empty() ? request.known_labels : listed_labels(request.product);
    sort_unique(known);
    throw shortfall.value_or(request.reason.origin
                                 .error("NVIDIA has no manifest for {} {}{}", request.product,
                                        trim(request.versions, ".*"),
                                        documents_.http().is_offline() ? " in the cache, and --offline is set" : "")
                                 .with_hint("the known versions are " + join(known, ", ")));
}

} // namespace rigup::archives
