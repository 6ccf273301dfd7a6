#include "tree/tree.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "tree/generated.hpp"
#include "tree/system_links.hpp"

namespace rigup {
namespace {

/// Empty when `strip` removes all of the path.
std::string path_in_archive(const Entry& entry, const Artifact& artifact) {
    if (entry.path.empty()) {
        return join_path(artifact.into.empty() ? "bin" : safe_relative_path(artifact.into),
                         safe_relative_path(artifact.file_name()));
    }
    std::string_view path = entry.path;
    for (uint64_t level = 0; level < artifact.strip && !path.empty(); ++level) {
        path = cut(path, "/").second;
    }
    return path.empty() ? "" : join_path(safe_relative_path(artifact.into), path);
}

std::string path_of(const Entry& entry, const Artifact& artifact, const Placement& placement) {
    if (artifact.kind == Artifact::Kind::archive) {
        return path_in_archive(entry, artifact);
    }
    if (entry.anchor == Anchor::prefix) {
        return entry.path;
    }
    if (!placement.python) {
        throw Error("it needs Python, which the toolchain lacks");
    }
    return join_path(entry.anchor == Anchor::site_packages ? placement.python->site_packages
                                                           : placement.python->headers,
                     entry.path);
}

Node node_for(const Entry& entry, const StoredPackage& package, const Placement& placement) {
    if (entry.relocation == Relocation::binary && placement.prefix.size() > entry.placeholder.size()) {
        throw Error("the prefix's path is too long: it has {} characters, and {} has room for {}",
                    placement.prefix.size(), entry.path, entry.placeholder.size())
            .with_hint("choose a shorter --prefix");
    }
    // The .pyc that a package ships beside a relocated module has the old text, and must count as stale.
    const bool is_changed_module = entry.relocation != Relocation::none && entry.path.ends_with(".py");
    return {.path = path_of(entry, *package.artifact, placement),
            .kind = entry.kind,
            .mode = prefix_mode(entry.mode),
            .mtime = entry.mtime + (is_changed_module ? 2 : 0),
            .text = entry.link_target,
            .package = &package,
            .entry = entry.kind == EntryKind::file ? &entry : nullptr};
}

Placed add_package(const StoredPackage& package, const Placement& placement, Merger& merger) {
    const Artifact& artifact = *package.artifact;
    const bool is_redist = artifact.is_redist();
    Placed placed;
    for (const auto& entry : package.package.entries) {
        if (entry.anchor == Anchor::metadata || artifact.is_system_package()) {
            continue;
        }
        Node node = node_for(entry, package, placement);
        if (!node.path.empty() && (!is_redist || place_redist_node(node, placement))) {
            placed.push_back(&merger.add(std::move(node)));
        }
    }
    for (const auto& point : package.package.entry_points) {
        placed.push_back(&merger.add(entry_point_script(point, package, placement)));
    }
    if (placed.empty() && artifact.strip > 0 && !is_redist) {
        throw Error("`strip: {}` leaves nothing of it", artifact.strip);
    }
    return placed;
}

/// With no root to go into, debs and rpms take the prefix for one.
void add_system_packages(const Toolchain& toolchain, std::span<const StoredPackage> packages, Merger& merger) {
    const std::span system(packages.begin(), std::ranges::find_if_not(packages, [](const auto& package) {
                               return package.artifact->is_system_package();
                           }));
    RootTree root;
    for (const auto& package : system) {
        root.add(package);
    }
    add_alternatives(system, root);
    add_toolkit_links(toolchain, root);
    root.confine_links();
    for (auto& node : root.tree().nodes) {
        node.mode = prefix_mode(node.mode);
        merger.add(std::move(node));
    }
}

} // namespace

void require_plain_prefix(const std::string& prefix) {
    const auto is_special = [](char c) {
        return static_cast<unsigned char>(c) < ' ' || std::string_view("'\"`$\\;&|<>:").contains(c);
    };
    if (const auto found = std::ranges::find_if(prefix, is_special); found != prefix.end()) {
        throw Error("the prefix {} has the character {:?} in its path", prefix, *found)
            .because("packages write their prefix into shell scripts and search paths without quoting it")
            .with_hint("choose another prefix");
    }
}

Node generated_file(std::string path, std::string content, const StoredPackage* owner, uint32_t mode) {
    return {
        .path = std::move(path), .mode = mode, .mtime = generated_mtime, .text = std::move(content), .package = owner};
}

Tree build_tree(const Toolchain& toolchain, std::span<const StoredPackage> packages, const std::string& prefix) {
    Tree tree{.placement = {prefix, PythonLayout::of(toolchain)}};
    Merger merger;
    add_system_packages(toolchain, packages, merger);
    std::vector<Placed> placed;
    for (const auto& package : packages) {
        placed.push_back(in_context("cannot install " + package.artifact->title(),
                                    [&] { return add_package(package, tree.placement, merger); }));
    }
    std::vector<Node> conda_records(packages.size());
    parallel_for(packages.size(), [&](size_t i) {
        if (packages[i].artifact->kind == Artifact::Kind::conda) {
            conda_records[i] = conda_record(packages[i], placed[i]);
        }
    });
    for (size_t i = 0; i < packages.size(); ++i) {
        const Artifact& artifact = *packages[i].artifact;
        if (artifact.kind == Artifact::Kind::wheel) {
            add_wheel_records(packages[i], placed[i], tree.placement, merger);
        } else if (artifact.kind == Artifact::Kind::conda) {
            merger.add(std::move(conda_records[i]));
            merger.add(generated_file("conda-meta/history", "", nullptr));
            if (const std::string script = "bin/." + artifact.name + "-post-link.sh"; merger.find(script) != nullptr) {
                tree.scripts.push_back(
                    {script, artifact.name, artifact.version, artifact.build_number, artifact.sha256});
            }
        }
    }
    add_cuda_home_links(toolchain.platform, merger);
    add_compiler_links(toolchain.platform, merger);
    tree.warnings = merger.conflict_warnings();
    tree.nodes = std::move(merger).take_sorted();
    return tree;
}

} // namespace rigup
