#include "outputs/capture.hpp"

#include "outputs/survey.hpp"
#include "outputs/tree_writer.hpp"
#include "tree/generated.hpp"

namespace rigup {

void capture_changes(const fs::path& folder, Tree& tree) {
    const File root = File::directory(folder);
    std::vector<Node> nodes;
    const auto visit = [&](this const auto& self, const std::string& parent) -> void {
        for (const auto& child : list_directory(folder / parent)) {
            const std::string path = join_path(parent, child.filename().native());
            const FileStatus status = root.child_status(path).value_or(FileStatus());
            const auto old = std::ranges::lower_bound(tree.nodes, path, {}, &Node::path);
            const bool was_there = old != tree.nodes.end() && old->path == path;
            if (was_there &&
                condition_of(root, expected_path(*old, tree.placement), Depth::times) == Condition::intact) {
                nodes.push_back(*old);
            } else if (path == records_folder ||
                       (!was_there && (path.ends_with(".pyc") || path.ends_with("__pycache__")))) {
                continue;
            } else if (status.type == FileStatus::Type::file) {
                nodes.push_back(generated_file(path, read_file(child), nullptr, status.mode));
            } else if (status.type == FileStatus::Type::symlink) {
                nodes.push_back({.path = path, .kind = EntryKind::symlink, .text = fs::read_symlink(child)});
            } else if (status.type == FileStatus::Type::directory) {
                nodes.push_back({.path = path, .kind = EntryKind::directory, .mode = 0755});
            }
            if (status.type == FileStatus::Type::directory) {
                self(path);
            }
        }
    };
    visit("");
    std::ranges::sort(nodes, {}, &Node::path);
    tree.nodes = std::move(nodes);
}

} // namespace rigup
