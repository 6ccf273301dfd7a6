#include "tree/merger.hpp"

#include "base/error.hpp"
#include "base/path.hpp"

namespace rigup {
namespace {

constexpr int most_links_followed = 40;

std::string owner_of(const Node& node) {
    return node.package != nullptr ? node.package->artifact->name : "rigup";
}

bool have_same_content(const Node& a, const Node& b) {
    if (a.kind != b.kind || (a.entry == nullptr) != (b.entry == nullptr)) {
        return false;
    }
    return a.entry == nullptr ? a.text == b.text : a.entry->content.checksum == b.entry->content.checksum;
}

/// The path stays, since the index points into it.
void overwrite(Node& slot, const Node& node) {
    std::tie(slot.kind, slot.mode, slot.mtime, slot.text, slot.package, slot.entry) =
        std::tie(node.kind, node.mode, node.mtime, node.text, node.package, node.entry);
}

} // namespace

Node& Merger::insert(Node node) {
    if (node.path == records_folder) {
        throw Error("the folder {} is reserved for rigup's own records", records_folder);
    }
    Node& slot = nodes_.emplace_back(std::move(node));
    by_path_.emplace(slot.path, &slot);
    return slot;
}

const Node* Merger::find(std::string_view path) const {
    const auto found = by_path_.find(path);
    return found == by_path_.end() ? nullptr : found->second;
}

std::string Merger::resolve_folder(std::string_view path, const Node& wanted_by, int& links_left) {
    std::string resolved;
    while (!path.empty()) {
        const auto [name, rest] = cut(path, "/");
        path = rest;
        if (name == "..") {
            if (resolved.empty()) {
                throw Error("the path `{}` leads outside its root through a symlink", wanted_by.path);
            }
            resolved = std::string(parent_of(resolved));
            continue;
        }
        if (name.empty() || name == ".") {
            continue;
        }
        std::string next = join_path(resolved, name);
        const Node folder{.kind = EntryKind::directory, .mode = 0755, .package = wanted_by.package};
        if (const auto found = by_path_.find(next); found == by_path_.end()) {
            insert({.path = next, .kind = folder.kind, .mode = folder.mode, .package = folder.package});
        } else if (Node& node = *found->second; node.kind == EntryKind::symlink) {
            if (--links_left < 0) {
                throw Error("the path `{}` goes through a circle of symlinks", wanted_by.path);
            }
            next = resolve_folder(node.text.starts_with('/') ? ".." : join_path(resolved, node.text), wanted_by,
                                  links_left);
        } else if (node.kind != EntryKind::directory) {
            note_conflict(node, folder, next);
            overwrite(node, folder);
        }
        resolved = std::move(next);
    }
    return resolved;
}

const Node& Merger::add(Node node) {
    const bool is_folder = node.kind == EntryKind::directory;
    const std::string_view folder = is_folder ? node.path : parent_of(node.path);
    if (!last_folder_ || last_folder_->first != folder) {
        int links_left = most_links_followed;
        last_folder_.emplace(folder, resolve_folder(folder, node, links_left));
    }
    if (is_folder) {
        const Node* slot = find(last_folder_->second);
        return slot != nullptr ? *slot : root_;
    }
    if (last_folder_->second != folder) {
        node.path = join_path(last_folder_->second, name_of(node.path));
    }
    const auto found = by_path_.find(node.path);
    if (found == by_path_.end()) {
        return insert(std::move(node));
    }
    Node& slot = *found->second;
    last_folder_.reset();
    // One file never displaces a whole folder.
    if (slot.kind == EntryKind::directory) {
        note_conflict(node, slot, slot.path);
    } else {
        if (!have_same_content(slot, node)) {
            note_conflict(slot, node, slot.path);
        }
        overwrite(slot, node);
    }
    return slot;
}

void Merger::add_link(const std::string& path, std::string target) {
    if (find(path) == nullptr) {
        add({.path = path, .kind = EntryKind::symlink, .text = std::move(target)});
    }
}

Strings Merger::children_of(std::string_view folder) const {
    Strings names;
    for (const auto& node : nodes_) {
        if (node.path.starts_with(folder) && parent_of(node.path) == folder) {
            names.emplace_back(name_of(node.path));
        }
    }
    return names;
}

void Merger::note_conflict(const Node& loser, const Node& winner, const std::string& path) {
    if (loser.package != winner.package) {
        conflicts_[{owner_of(loser), owner_of(winner)}].push_back(path);
    }
}

Strings Merger::conflict_warnings() const {
    Strings warnings;
    for (const auto& [packages, paths] : conflicts_) {
        warnings.push_back(
            fmt::format("{0} and {1} both have {2}; {1} wins", packages.first, packages.second, join_some(paths, 3)));
    }
    return warnings;
}

std::vector<Node> Merger::take_sorted() && {
    std::vector<Node*> order;
    order.reserve(nodes_.size());
    for (auto& node : nodes_) {
        order.push_back(&node);
    }
    std::ranges::stable_sort(order, {}, &Node::path);
    std::vector<Node> sorted;
    sorted.reserve(order.size());
    for (Node* node : order) {
        sorted.push_back(std::move(*node));
    }
    return sorted;
}

} // namespace rigup
