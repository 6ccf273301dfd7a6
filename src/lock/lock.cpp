#include "lock/lock.hpp"

#include "base/url.hpp"

#include <fmt/format.h>

#include <array>

namespace rigup {

std::string_view name_of(Artifact::Kind kind) {
    constexpr std::array<std::string_view, 6> names{"deb", "rpm", "conda", "archive", "wheel", "sdist"};
    return names.at(std::to_underlying(kind));
}

std::string Artifact::id() const {
    // One archive may be unpacked to several places.
    return location.text() + (into.empty() ? "" : " into " + into) +
           (strip == 0 || is_redist() ? "" : fmt::format(" strip {}", strip));
}

std::string Artifact::file_name() const {
    return file_name_of(location.text());
}

std::string Artifact::title() const {
    return version.empty() ? name : name + " " + version;
}

Strings Artifact::dependency_names() const {
    Strings names;
    for (const std::string_view dependency : depends) {
        const size_t channel_end = dependency.find("::");
        const auto spec = channel_end == std::string_view::npos ? dependency : dependency.substr(channel_end + 2);
        names.emplace_back(spec.substr(0, spec.find_first_of(" =<>!~[(;")));
    }
    return names;
}

const Artifact* Toolchain::find(Artifact::Kind kind, std::string_view name) const {
    const auto found = std::ranges::find_if(
        packages, [&](const auto& package) { return package->kind == kind && package->name == name; });
    return found == packages.end() ? nullptr : found->get();
}

bool Toolchain::has_root() const {
    return choices.contains(distribution_choice);
}

Artifacts Toolchain::root_packages() const {
    Artifacts chosen = has_root() ? packages : Artifacts();
    std::erase_if(chosen, [](const auto& package) { return !package->is_system_package(); });
    return chosen;
}

Artifacts Toolchain::prefix_packages() const {
    Artifacts chosen = packages;
    std::erase_if(chosen, [&](const auto& package) { return package->is_system_package() && has_root(); });
    return chosen;
}

void Toolchain::sort_packages() {
    std::ranges::stable_sort(packages, {}, [](const auto& package) { return std::tie(package->kind, package->name); });
}

const Toolchain* Lock::find(const Platform& platform, const StringMap& variant) const {
    const auto found = std::ranges::find_if(toolchains, [&](const auto& toolchain) {
        return toolchain.platform == platform && toolchain.variant == variant;
    });
    return found == toolchains.end() ? nullptr : &*found;
}

std::string variant_text(const StringMap& variant) {
    Strings pairs;
    for (const auto& [key, value] : variant) {
        pairs.push_back(fmt::format("{}={}", key, value));
    }
    return join(pairs, ",");
}

std::string target_text(const Platform& platform, const StringMap& variant) {
    return variant.empty() ? std::string(platform.name) : fmt::format("{} ({})", platform.name, variant_text(variant));
}

} // namespace rigup
