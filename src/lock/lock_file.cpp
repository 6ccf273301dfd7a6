#include "lock/lock_file.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"

#include <nlohmann/json.hpp>

namespace rigup {
namespace {

using Json = nlohmann::json;

constexpr int lock_version = 1;
constexpr uint64_t largest_lock = 256 * mebibyte;

/// Calls `visit(key, member)` for the members that the file leaves out when they are empty.
void optional_fields(auto& artifact, const auto& visit) {
    visit("version", artifact.version);
    visit("build", artifact.build);
    visit("path", artifact.location.path);
    visit("depends", artifact.depends);
    visit("license", artifact.license);
    visit("build-number", artifact.build_number);
    visit("constrains", artifact.constrains);
    visit("md5", artifact.md5);
    visit("noarch", artifact.noarch);
    visit("site-packages", artifact.site_packages);
    visit("strip", artifact.strip);
    visit("into", artifact.into);
    visit("mirrors", artifact.mirrors);
}

Json artifact_to_json(const Artifact& artifact) {
    Json json{{"kind", name_of(artifact.kind)},
              {"name", artifact.name},
              {"source", artifact.location.source},
              {"sha256", artifact.sha256},
              {"size", artifact.size}};
    optional_fields(artifact, [&]<class T>(const char* key, const T& value) {
        if (value != T()) {
            json[key] = value;
        }
    });
    return json;
}

Artifact::Kind parse_kind(const std::string& text) {
    using enum Artifact::Kind;
    for (const auto kind : {deb, rpm, conda, archive, wheel, sdist}) {
        if (name_of(kind) == text) {
            return kind;
        }
    }
    throw Error("`{}` is not a kind of artifact that this rigup knows", text).with_hint("upgrade rigup");
}

Artifact artifact_from_json(const Json& json) {
    Artifact artifact{.kind = parse_kind(json.at("kind")),
                      .name = json.at("name"),
                      .location = {.source = json.at("source")},
                      .sha256 = json.at("sha256"),
                      .size = json.at("size")};
    optional_fields(artifact, [&](const char* key, auto& value) {
        if (const auto found = json.find(key); found != json.end()) {
            found->get_to(value);
        }
    });
    if (!is_sha256(artifact.sha256) || !json.at("size").is_number_unsigned()) {
        throw Error("{} has no valid sha256 and size", artifact.name);
    }
    return artifact;
}

Lock lock_from_json(const Json& json) {
    if (const int version = json.at("lock-version"); version != lock_version) {
        throw Error("it has lock-version {}, and this rigup reads version {}", version, lock_version)
            .with_hint("upgrade rigup");
    }
    std::map<std::string, ArtifactPtr> artifacts;
    for (const auto& [id, artifact] : json.at("artifacts").items()) {
        artifacts[id] = std::make_shared<const Artifact>(artifact_from_json(artifact));
    }
    Lock lock;
    for (const auto& environment : json.at("environments")) {
        Toolchain& toolchain = lock.toolchains.emplace_back(
            Platform::parse(environment.at("platform").get<std::string>()), environment.at("variant").get<StringMap>(),
            environment.at("inputs").get<StringMap>(), environment.at("requested").get<StringMap>(),
            environment.value("choices", StringMap()));
        for (const auto& id : environment.at("packages")) {
            const auto found = artifacts.find(id.get_ref<const std::string&>());
            if (found == artifacts.end()) {
                throw Error("{} is not among its artifacts", id.dump());
            }
            toolchain.packages.push_back(found->second);
        }
    }
    return lock;
}

} // namespace

std::string format_lock(const Lock& lock) {
    std::vector<const Toolchain*> sorted;
    sorted.reserve(lock.toolchains.size());
    for (const auto& toolchain : lock.toolchains) {
        sorted.push_back(&toolchain);
    }
    std::ranges::sort(sorted, {}, [](const Toolchain* one) { return std::tie(one->platform, one->variant); });

    Json artifacts = Json::object();
    Json environments = Json::array();
    std::map<std::string, std::vector<const Artifact*>> listed;
    for (const Toolchain* toolchain : sorted) {
        Strings ids;
        for (const auto& package : toolchain->packages) {
            // Variants may differ about one file: it was replaced under its name, or its dependencies vary.
            auto& versions = listed[package->id()];
            auto same = std::ranges::find_if(
                versions, [&](const Artifact* other) { return other == package.get() || *other == *package; });
            const size_t number = same - versions.begin() + 1;
            std::string id = package->id() + (number == 1 ? "" : fmt::format(" ({})", number));
            if (same == versions.end()) {
                versions.push_back(package.get());
                artifacts[id] = artifact_to_json(*package);
            }
            ids.push_back(std::move(id));
        }
        Json environment{{"platform", toolchain->platform.name},
                         {"variant", toolchain->variant},
                         {"inputs", toolchain->inputs},
                         {"requested", toolchain->requested},
                         {"packages", ids}};
        if (!toolchain->choices.empty()) {
            environment["choices"] = toolchain->choices;
        }
        environments.push_back(std::move(environment));
    }
    const auto indented = [](const Json& json) {
        return replace_all(json.dump(2, ' ', false, Json::error_handler_t::replace), "\n", "\n  ");
    };
    return fmt::format("{{\n  \"lock-version\": {},\n  \"environments\": {},\n  \"artifacts\": {}\n}}\n", lock_version,
                       indented(environments), indented(artifacts));
}

Lock parse_lock(std::string_view text) {
    const std::string hint = "restore it from version control, or delete it and run `rigup lock`";
    if (text.contains("\n<<<<<<<")) {
        throw Error("it has an unresolved merge conflict").with_hint(hint);
    }
    try {
        return lock_from_json(Json::parse(text));
    } catch (const Json::exception& error) {
        throw Error("{}", cut(error.what(), "] ").second).with_hint(hint);
    }
}

Lock load_lock(const fs::path& path) {
    const std::string text = read_file(path, largest_lock);
    return in_context("cannot read the lock " + path.string(), [&] { return parse_lock(text); });
}

} // namespace rigup
