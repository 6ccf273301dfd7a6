#include "sbom/package_url.hpp"

#include "base/path.hpp"
#include "base/url.hpp"
#include "lock/queries.hpp"
#include "net/settings.hpp"
#include "oci/image.hpp"

namespace rigup::sbom {
namespace {

/// Unlike other URLs, these keep their colons and encode their slashes.
std::string encode_part(std::string_view text) {
    return replace_all(replace_all(percent_encode(text), "/", "%2F"), "%3A", ":");
}

/// The other sources' defaults are set when rigup is built, and may be the builder's mirrors.
std::string lasting_address(const Location& location) {
    const bool is_vendor = location.source == "nvidia" || location.source == "rocm" || location.source == "pytorch";
    const Strings defaults = is_vendor ? default_addresses()[location.source] : Strings();
    const std::string url = join_path(defaults.empty() ? location.source : defaults.front(), location.path);
    // A lock has a fragment in place of a query, and leaves expressions as they are.
    return url.starts_with("http") && is_url(url) && !url.contains("${{") && !url.contains('#') ? url : "";
}

bool is_on_a_page(const Artifact& artifact) {
    return (artifact.kind == Artifact::Kind::wheel || artifact.kind == Artifact::Kind::sdist) &&
           !artifact.location.path.empty();
}

std::string conda_url(const Artifact& artifact) {
    const Location& location = artifact.location;
    const std::string url = lasting_address(location);
    return package_url(
        "conda", artifact.name, artifact.version,
        {{"build", artifact.build},
         {"channel", std::string(parent_of(parent_of(location.source == "conda" ? location.path : url)))},
         {"subdir", std::string(name_of(parent_of(location.text())))},
         {"type", artifact.file_name().ends_with(".conda") ? "conda" : "tar.bz2"}});
}

std::string pypi_url(const Artifact& artifact) {
    // An index has a page for each project, and a page of links has the files themselves.
    const std::string url = is_on_a_page(artifact) ? lasting_address(artifact.location) : "";
    const std::string_view page = parent_of(url);
    return package_url(
        "pypi", normalized_name(artifact.name), artifact.version,
        {{"download_url", download_url(artifact)},
         {"file_name", artifact.file_name()},
         {"repository_url", std::string(artifact.location.path.contains('/') ? parent_of(page) : page)}});
}

/// The namespace is the distribution; outside a root, it is the source that the package came from.
std::string system_url(const Artifact& artifact, const std::string& distribution) {
    const std::string& source = artifact.location.source;
    const std::string vendor = !distribution.empty() ? distribution.substr(0, distribution.rfind('-'))
                               : !source.empty() && !source.contains('/') && is_letter(source.front())
                                   ? std::string(cut(source, "-").first)
                                   : "unknown";
    StringMap qualifiers{{"arch", artifact.build}, {"distro", distribution}};
    std::string_view version = artifact.version;
    if (const auto [epoch, rest] = cut(version, ":"); artifact.kind == Artifact::Kind::rpm && !rest.empty()) {
        qualifiers["epoch"] = epoch == "0" ? "" : epoch;
        version = rest;
    }
    return package_url(join_path(name_of(artifact.kind), encode_part(lowercase(vendor))), artifact.name, version,
                       qualifiers);
}

} // namespace

std::string package_url(std::string_view type_and_namespace, std::string_view name, std::string_view version,
                        const StringMap& qualifiers) {
    std::string url = fmt::format("pkg:{}/{}{}{}", type_and_namespace, encode_part(name), version.empty() ? "" : "@",
                                  encode_part(version));
    for (const auto& [key, value] : qualifiers) {
        if (!value.empty()) {
            url += fmt::format("{}{}={}", url.contains('?') ? '&' : '?', key, encode_part(value));
        }
    }
    return url;
}

std::string package_url(const Artifact& artifact, const std::string& distribution) {
    switch (artifact.kind) {
    case Artifact::Kind::deb:
    case Artifact::Kind::rpm: return system_url(artifact, distribution);
    case Artifact::Kind::conda: return conda_url(artifact);
    case Artifact::Kind::wheel:
    case Artifact::Kind::sdist: return pypi_url(artifact);
    case Artifact::Kind::archive:
        return package_url("generic", artifact.name, artifact.version,
                           {{"checksum", "sha256:" + artifact.sha256}, {"download_url", download_url(artifact)}});
    }
    std::unreachable();
}

std::string package_url(const oci::Reference& image, const std::string& digest, const Platform& platform) {
    const bool is_local = image.kind != oci::Reference::Kind::registry;
    const std::string registry = image.registry == "index.docker.io" ? "docker.io" : image.registry;
    return package_url("oci", lowercase(name_of(trim(image.repository, "/"))), digest,
                       {{"arch", std::string(oci::architecture_of(platform))},
                        {"repository_url", is_local ? "" : join_path(registry, image.repository)},
                        {"tag", image.tag}});
}

std::string download_url(const Artifact& artifact) {
    return is_on_a_page(artifact) ? "" : lasting_address(artifact.location);
}

} // namespace rigup::sbom
