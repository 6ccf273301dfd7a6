#include "tree/generated.hpp"

namespace rigup {
namespace {

void link_children(const std::string& folder, const std::string& target_folder, Merger& merger) {
    for (const auto& name : merger.children_of(target_folder)) {
        merger.add_link(join_path(folder, name), "../" + join_path(target_folder, name));
    }
}

std::string with_cuda_root(const std::string& pkg_config, const std::string& prefix) {
    std::string result;
    for (const auto& line : lines_of(pkg_config)) {
        result += line.starts_with("cudaroot=")     ? "cudaroot=" + replace_all(prefix, " ", "\\ ")
                  : line.starts_with("libdir=")     ? "libdir=${cudaroot}/lib"
                  : line.starts_with("includedir=") ? "includedir=${cudaroot}/include"
                                                    : line;
        result += "\n";
    }
    return result;
}

} // namespace

bool place_redist_node(Node& node, const Placement& placement) {
    const Artifact& artifact = *node.package->artifact;
    if (node.kind == EntryKind::directory) {
        return false;
    }
    const auto [top, rest] = cut(node.path, "/");
    const auto [second, below] = cut(rest, "/");
    if (rest.empty() && node.kind == EntryKind::file) {
        node.path = fmt::format("share/licenses/{}/{}", safe_relative_path(artifact.name), top);
    } else if (top == "pkg-config" && node.entry != nullptr) {
        node.text = with_cuda_root(node.package->read(node.entry->content), placement.prefix);
        node.entry = nullptr;
        node.path = join_path("lib/pkgconfig", rest);
    } else if (top == "lib" && !below.empty() && is_digit(second.front())) {
        // Older cuTENSOR has a folder of libraries for each major version of CUDA.
        const bool is_for_this_cuda = artifact.build == fmt::format("cuda{}", second);
        node.path = join_path("lib", below);
        return is_for_this_cuda;
    }
    return true;
}

void add_cuda_home_links(const Platform& platform, Merger& merger) {
    const std::string target = join_path("targets", platform.cuda_target);
    if (merger.find(target) == nullptr && merger.find("lib/libcudart.so") == nullptr) {
        return;
    }
    link_children("include", target + "/include", merger);
    link_children("lib", target + "/lib", merger);
    if (const Node* lib64 = merger.find("lib64"); lib64 != nullptr && lib64->kind == EntryKind::directory) {
        link_children("lib64", "lib", merger);
    }
    merger.add_link("lib64", "lib");
}

void add_compiler_links(const Platform& platform, Merger& merger) {
    // Python brings conda's ld, which must not take the place of the one that the machine's compiler calls.
    if (merger.find(fmt::format("bin/{}-conda-linux-gnu-gcc", platform.processor)) == nullptr) {
        return;
    }
    for (const auto& tool : split("gcc g++ cc c++ ar as ld nm objcopy objdump ranlib readelf strip", " ")) {
        const std::string program = fmt::format("{}-conda-linux-gnu-{}", platform.processor, tool);
        if (merger.find("bin/" + program) != nullptr) {
            merger.add_link("bin/" + tool, program);
        }
    }
}

} // namespace rigup
