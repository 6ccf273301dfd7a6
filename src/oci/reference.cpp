#include "oci/reference.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"

namespace rigup::oci {
namespace {

bool has_only(std::string_view text, std::string_view punctuation) {
    return !text.empty() &&
           std::ranges::all_of(text, [&](char c) { return is_word_character(c) || punctuation.contains(c); });
}

} // namespace

std::string hex_of(std::string_view digest) {
    std::string_view hex = digest;
    if (!consume(hex, "sha256:") || !is_sha256(hex)) {
        throw Error("`{}` is not a sha256 digest", digest.substr(0, 100));
    }
    return std::string(hex);
}

void require_tag(std::string_view tag) {
    if (!has_only(tag, ".-") || !is_word_character(tag.front()) || tag.size() > 128) {
        throw Error("`{}` is not a valid tag", tag)
            .with_hint("a tag has up to 128 letters, digits, dots, dashes and underscores");
    }
}

Reference Reference::parse(std::string_view text) {
    Reference reference;
    if (const bool is_layout = consume(text, "oci:"); is_layout || consume(text, "oci-archive:")) {
        reference.kind = is_layout ? Kind::layout : Kind::archive;
        std::tie(reference.repository, reference.tag) = cut(text, ":");
        return reference;
    }
    consume(text, "docker://");
    auto [name, digest] = cut(text, "@");
    if (!digest.empty() && !digest.starts_with("sha256:")) {
        throw Error("an image's name can't hold a login").with_hint("log in with docker or podman instead");
    }
    reference.digest = digest.empty() ? "" : "sha256:" + hex_of(digest);
    if (const size_t colon = name.rfind(':'); colon != std::string_view::npos && !name.substr(colon).contains('/')) {
        reference.tag = name.substr(colon + 1);
        require_tag(reference.tag);
        name = name.substr(0, colon);
    }
    const auto [first, rest] = cut(name, "/");
    const bool has_host =
        !rest.empty() && (first.find_first_of(".:") != std::string_view::npos || first == "localhost");
    reference.registry = !has_host || first == "docker.io" ? "index.docker.io" : lowercase(first);
    reference.repository = has_host ? rest : name;
    if (reference.registry == "index.docker.io" && !reference.repository.contains('/')) {
        reference.repository.insert(0, "library/");
    }
    if (!has_only(reference.registry, ".-:[]") || !has_only(reference.repository, "./-") || name.empty() ||
        reference.repository != lowercase(reference.repository) || name.contains("..") || name.contains("//") ||
        name.ends_with('/')) {
        throw Error("`{}` is not an image's name", text)
            .with_hint("write REGISTRY/NAME:TAG, with the name in lower case");
    }
    return reference;
}

} // namespace rigup::oci
