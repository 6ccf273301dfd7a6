#include "tree/generated.hpp"

#include "net/settings.hpp"

#include <nlohmann/json.hpp>

namespace rigup {
namespace {

std::string dump(const nlohmann::json& json) {
    return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Packages have up to 100,000 paths, nearly all with nothing to escape.
std::string quoted_path(const std::string& path) {
    const bool is_plain =
        std::ranges::all_of(path, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
    return is_plain ? '"' + path + '"' : dump(path);
}

} // namespace

Node conda_record(const StoredPackage& package, const Placed& placed) {
    const Artifact& artifact = *package.artifact;
    const Location& location = artifact.location;
    // The default address, never this machine's mirror, so that the record is the same everywhere.
    const Strings defaults = default_addresses()[location.source];
    const std::string url = join_path(defaults.empty() ? location.source : defaults.front(), location.path);
    nlohmann::json record{{"name", artifact.name},
                          {"version", artifact.version},
                          {"build", artifact.build},
                          {"build_number", artifact.build_number},
                          {"channel", parent_of(parent_of(url))},
                          {"subdir", name_of(parent_of(url))},
                          {"fn", artifact.file_name()},
                          {"url", url},
                          {"md5", artifact.md5},
                          {"sha256", artifact.sha256},
                          {"size", artifact.size},
                          {"license", artifact.license},
                          {"depends", artifact.depends},
                          {"constrains", artifact.constrains}};
    if (!artifact.noarch.empty()) {
        record["noarch"] = artifact.noarch;
    }
    if (!artifact.site_packages.empty()) {
        record["python_site_packages_path"] = artifact.site_packages;
    }
    std::string files;
    std::string paths;
    for (const Node* node : placed) {
        const std::string path = quoted_path(node->path);
        const std::string_view separator = files.empty() ? "\n" : ",\n";
        files.append(separator).append(path);
        paths.append(separator).append(R"({"_path":)").append(path).append(R"(,"path_type":")");
        paths.append(node->kind == EntryKind::symlink     ? "softlink\""
                     : node->kind == EntryKind::directory ? "directory\""
                     : node->entry == nullptr             ? "unix_python_entry_point\""
                                                          : "hardlink\"");
        if (const Entry* entry = node->entry; entry != nullptr && entry->sha256.size() == 64) {
            paths.append(R"(,"sha256":")").append(entry->sha256).append("\"");
            if (entry->relocation == Relocation::none) {
                paths.append(R"(,"size_in_bytes":)").append(std::to_string(entry->content.size));
            } else {
                paths.append(R"(,"prefix_placeholder":)").append(quoted_path(entry->placeholder));
                paths.append(entry->relocation == Relocation::text ? R"(,"file_mode":"text")"
                                                                   : R"(,"file_mode":"binary")");
            }
        }
        paths.append("}");
    }
    std::string text = dump(record);
    text.pop_back();
    text.append(",\n\"files\":[").append(files).append("],\n\"paths_data\":{\"paths_version\":1,\"paths\":[");
    text.append(paths).append("]}}\n");
    const std::string name = fmt::format("{}-{}-{}.json", artifact.name, artifact.version, artifact.build);
    return generated_file("conda-meta/" + safe_relative_path(name), std::move(text), &package);
}

} // namespace rigup
