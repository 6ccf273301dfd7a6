#include "sources/rpm/modules.hpp"

#include "sources/rpm/relations.hpp"

namespace rigup::rpm {
namespace {

/// `nevra` is `name-epoch:version-release.arch`.
void add_module_package(ModuleBuild& build, std::string_view nevra, const Strings& unclaimed) {
    const auto [start, rest] = cut(nevra, ":");
    const size_t dash = start.rfind('-');
    const size_t dot = rest.rfind('.');
    if (dash == std::string_view::npos || dot == std::string_view::npos) {
        throw Error("the module {} lists `{}`, which is not name-epoch:version-release.arch", build.name, nevra);
    }
    const auto name = start.substr(0, dash);
    const auto arch = rest.substr(dot + 1);
    if (arch == "src" || arch == "nosrc") {
        return;
    }
    build.packages.push_back(package_key(name, whole_version(start.substr(dash + 1), rest.substr(0, dot), ""), arch));
    if (!std::ranges::contains(unclaimed, name)) {
        build.claimed_names.emplace_back(name);
    }
}

ModuleBuild read_module_build(const Yaml& data) {
    ModuleBuild build{.name = data["name"].text,
                      .stream = data["stream"].text,
                      .version = parse_count(data["version"].text).value_or(0)};
    const Yaml& dependencies = data["dependencies"];
    // The format's first version has one map, and the second a list of them.
    for (const auto& choice : dependencies.type == Yaml::Type::map ? std::vector{dependencies} : dependencies.items) {
        auto& needs = build.needs.emplace_back();
        for (const auto& other : choice["requires"].items) {
            needs[other.key] = other.texts();
        }
    }
    if (build.needs.empty()) {
        build.needs.emplace_back();
    }
    const Strings unclaimed = data["demodularized"]["rpms"].texts();
    for (const auto& nevra : data["artifacts"]["rpms"].texts()) {
        add_module_package(build, nevra, unclaimed);
    }
    return build;
}

} // namespace

std::string package_key(std::string_view name, std::string_view version, std::string_view arch) {
    return fmt::format("{}-{}.{}", name, version, arch);
}

Modules read_modules(std::string_view yaml) {
    Modules modules;
    while (!yaml.empty()) {
        const auto [text, rest] = cut(yaml, "\n---");
        const Yaml document = Yaml::parse(text, "modules.yaml");
        const Yaml& data = document["data"];
        if (document["document"].text == "modulemd") {
            modules.builds.push_back(read_module_build(data));
        } else if (document["document"].text == "modulemd-defaults" && !data["stream"].text.empty()) {
            modules.default_streams.emplace(data["module"].text, data["stream"].text);
        }
        yaml = rest;
    }
    return modules;
}

} // namespace rigup::rpm
