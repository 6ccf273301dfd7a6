#include "system/sysroot.hpp"

#include "base/path.hpp"
#include "system/installer.hpp"
#include "system/sysroot_settings.hpp"
#include "tree/render.hpp"
#include "tree/system_links.hpp"

#include <unordered_map>

namespace rigup {
namespace {

constexpr uint64_t largest_linker_script = 4 * kibibyte;

bool may_be_linker_script(const Node& node) {
    return node.entry != nullptr && node.entry->content.size < largest_linker_script &&
           (node.path.ends_with(".so") || node.path.ends_with(".a"));
}

/// The linker seeks a bare name beside the script and in the sysroot's folders; a path may lead it to the host.
std::string with_bare_names(std::string_view script) {
    constexpr std::string_view separators = " \t\r\n(),\"";
    std::string result;
    while (!script.empty()) {
        const size_t size = std::clamp<size_t>(script.find_first_of(separators), 1, script.size());
        const std::string_view word = script.substr(0, size);
        result.append(word.starts_with('/') && !word.starts_with("/*") ? name_of(word) : word);
        script.remove_prefix(size);
    }
    return result;
}

void confine_linker_script(Node& node) {
    NodeReader reader;
    const std::string_view text = reader.read(node);
    if (!text.contains('\0') && (text.contains("GROUP") || text.contains("INPUT"))) {
        node.text = with_bare_names(text);
        node.entry = nullptr;
    }
}

void add_conda_sysroot(std::span<const StoredPackage> packages, const Platform& platform, RootTree& root) {
    const std::string folder = fmt::format("{}-conda-linux-gnu/sysroot/", platform.processor);
    for (const auto& package : packages) {
        for (const auto& entry : package.package.entries) {
            if (std::string_view path = entry.path; entry.anchor == Anchor::prefix && consume(path, folder)) {
                root.add(entry, path, package);
            }
        }
    }
}

} // namespace

bool is_conda_sysroot_part(const Artifact& package, const Platform& platform) {
    return package.kind == Artifact::Kind::conda &&
           (package.name == fmt::format("sysroot_{}", platform.conda_subdir) ||
            package.name == fmt::format("kernel-headers_{}", platform.conda_subdir));
}

Tree sysroot_tree(const Toolchain& toolchain, std::span<const StoredPackage> packages, BaseImage* base,
                  const StoredPackage* base_files) {
    RootTree root(base != nullptr ? base->index() : RootIndex());
    if (!packages.empty() && packages.front().artifact->is_system_package()) {
        const Installables installables{toolchain, packages, base != nullptr ? base->system_files() : SystemFiles()};
        installer_for(installables)->lay_out(root);
        add_alternatives(packages, root);
        add_toolkit_links(toolchain, root);
    } else {
        add_conda_sysroot(packages, toolchain.platform, root);
    }
    for (const char* folder : {"dev", "proc", "run", "sys", "tmp", records_folder.begin()}) {
        root.remove(folder);
    }
    root.confine_links();
    add_sysroot_settings(toolchain.platform, root);

    std::unordered_map<std::string_view, const Entry*> base_entries;
    for (const auto& entry :
         base_files != nullptr ? std::span(base_files->package.entries) : std::span<const Entry>()) {
        base_entries.emplace(entry.path, &entry);
    }
    Tree tree;
    tree.nodes.reserve(root.index().items.size());
    for (const auto& [path, item] : root.index().items) {
        const Entry& entry = item.entry;
        if (const auto changed = root.changes().find(path); changed != root.changes().end()) {
            tree.nodes.push_back(changed->second);
        } else {
            const Entry* stored = entry.kind == EntryKind::file ? base_entries.at(path) : nullptr;
            tree.nodes.push_back({path, entry.kind, entry.mode, stored != nullptr ? stored->mtime : 0,
                                  entry.link_target, base_files, stored});
        }
        Node& node = tree.nodes.back();
        node.mode = prefix_mode(node.mode);
        if (may_be_linker_script(node)) {
            confine_linker_script(node);
        }
    }
    return tree;
}

} // namespace rigup
