#pragma once

#include "recipe/recipe.hpp"

namespace rigup {

/// What a base, or the lack of one, means for debs and rpms.
struct Distribution {
    /// Nothing with no base, or one that has no package database.
    std::optional<PackageFormat> format;
    /// The fields of os-release.
    StringMap release;
    /// Whether packages go into a root, not into the prefix.
    bool is_root = false;

    std::string id() const { return value_of(release, "ID"); }
    /// 8 for 8.10; 0 when unknown.
    uint64_t major() const { return parse_count(cut(value_of(release, "VERSION_ID"), ".").first).value_or(0); }
};

/// What the keys apt, dnf, cuda, rocm and gcc ask of debs or rpms.
struct SystemRequests {
    PackageFormat format = PackageFormat::deb;
    /// Besides the base's own.
    std::vector<Repository> repos;
    /// As distro::Request takes them.
    std::vector<Wanted> specs;
    std::vector<Wanted> unwanted;
    /// NVIDIA's manifest of an exact release, whose versions the packages must have.
    std::optional<RedistRequest> cuda_release;
    /// Relative to the root; empty for a toolkit that is not among these packages.
    std::string cuda_home;
    std::string rocm_home;

    bool is_deb() const { return format == PackageFormat::deb; }
};

/// A vendor's packages need each other's exact versions, and a distribution's of the same name may be higher.
inline constexpr int vendor_priority = 600;

/// Needs no network.
bool wants_system_packages(const Recipe& recipe);
SystemRequests plan_system_requests(const Recipe& recipe, const Distribution& distribution);

/// The C++ compiler, relative to the root, of a package that `gcc: toolset` came to.
std::string toolset_compiler(std::string_view package);

// In cuda_system.cpp.
void request_system_cuda(const Recipe& recipe, const Distribution& distribution, SystemRequests& requests);
/// `versions` are those of the manifest's components, by name. Each result is `package=version`.
std::vector<Wanted> cuda_release_constraints(const Recipe& recipe, const StringMap& versions);

} // namespace rigup
