#include "tree/root_tree.hpp"

#include "base/path.hpp"
#include "tree/render.hpp"

namespace rigup {

RootTree::RootTree(RootIndex base) : index_(std::move(base)) {}

Tree RootTree::tree() const {
    Tree result;
    result.nodes.reserve(changes_.size());
    for (const auto& [path, node] : changes_) {
        result.nodes.push_back(node);
    }
    return result;
}

const Entry* RootTree::find(std::string_view path) const {
    const auto found = index_.items.find(index_.place_of(path));
    return found == index_.items.end() ? nullptr : &found->second.entry;
}

void RootTree::set(const std::string& place, Entry entry, Node node) {
    const auto [slot, is_new] = index_.items.try_emplace(place);
    if (!is_new && (entry.kind != EntryKind::directory || slot->second.entry.kind != EntryKind::directory)) {
        index_.erase_content(place);
        changes_.erase(changes_.lower_bound(place + "/"), changes_.lower_bound(place + "0"));
    }
    if (!is_new || entry.kind == EntryKind::symlink) {
        last_folder_.reset();
    }
    node.path = place;
    node.kind = entry.kind;
    node.mode = entry.mode;
    node.mtime = entry.mtime;
    if (entry.kind == EntryKind::symlink) {
        node.text = entry.link_target;
    }
    entry.path.clear();
    slot->second.entry = std::move(entry);
    changes_.insert_or_assign(place, std::move(node));
}

std::string RootTree::make_folder(std::string_view path) {
    if (!last_folder_ || last_folder_->first != path) {
        const std::string real = index_.resolve(path);
        for (size_t end = 0; end < real.size();) {
            end = std::min(real.find('/', end + 1), real.size());
            const std::string folder = real.substr(0, end);
            if (const auto found = index_.items.find(folder);
                found == index_.items.end() || found->second.entry.kind != EntryKind::directory) {
                set(folder, {.kind = EntryKind::directory, .mode = 0755}, {});
            }
        }
        last_folder_.emplace(path, real);
    }
    return last_folder_->second;
}

std::optional<const StoredPackage*> RootTree::add(const Entry& entry, std::string_view path,
                                                  const StoredPackage& package) {
    const bool is_folder = entry.kind == EntryKind::directory;
    const std::string real = is_folder ? index_.resolve(path) : std::string(path);
    const std::string place = join_path(make_folder(parent_of(real)), name_of(real));
    const auto there = index_.items.find(place);
    if (place.empty() || (there != index_.items.end() && there->second.entry.kind == EntryKind::directory)) {
        return std::nullopt;
    }
    std::optional<const StoredPackage*> displaced;
    if (there != index_.items.end()) {
        displaced = changes_.contains(place) ? changes_.at(place).package : nullptr;
    }
    set(place, entry, {.package = &package, .entry = entry.kind == EntryKind::file ? &entry : nullptr});
    return displaced;
}

void RootTree::add(const StoredPackage& package) {
    for (const auto& entry : package.package.entries) {
        if (entry.anchor == Anchor::root) {
            add(entry, entry.path, package);
        }
    }
}

void RootTree::put(Entry entry, std::string text) {
    const std::string place = join_path(make_folder(parent_of(entry.path)), name_of(entry.path));
    entry.mtime = entry.mtime != 0 ? entry.mtime : generated_mtime;
    entry.content = {.size = text.size()};
    set(place, std::move(entry), {.text = std::move(text)});
}

void RootTree::add_link(std::string_view path, std::string target) {
    if (find(path) == nullptr) {
        put({.path = std::string(path), .kind = EntryKind::symlink, .link_target = std::move(target)});
    }
}

void RootTree::remove(std::string_view path) {
    if (const std::string place = index_.place_of(path); index_.items.contains(place)) {
        set(place, {.kind = EntryKind::whiteout}, {});
        index_.items.erase(place);
    }
}

void RootTree::remove_file(std::string_view path) {
    if (const Entry* entry = index_.find(path); entry == nullptr || entry->kind != EntryKind::directory) {
        remove(path);
    }
}

void RootTree::confine_links() {
    std::vector<Entry> confined;
    for (const auto& [path, item] : index_.items) {
        const std::string& target = item.entry.link_target;
        if (item.entry.kind != EntryKind::symlink) {
            continue;
        }
        // After a name, `..` goes up from wherever that name leads.
        const std::string_view folder = parent_of(path);
        const size_t first_name = std::min(target.find_first_not_of("./"), target.size());
        const std::string joined = fs::path(join_path(folder, target)).lexically_normal();
        if (target.starts_with('/') || joined.starts_with("..") ||
            target.find("/..", first_name) != std::string::npos) {
            const std::string whole = target.starts_with('/') ? target : join_path(folder, target);
            const fs::path meant = "/" + (name_of(whole) == ".." ? index_.resolve(whole) : index_.place_of(whole));
            confined.push_back({.path = path,
                                .kind = EntryKind::symlink,
                                .link_target = meant.lexically_relative(fmt::format("/{}", folder))});
        }
    }
    for (auto& entry : confined) {
        put(std::move(entry));
    }
}

const Entry* find_metadata(const StoredPackage& package, std::string_view name) {
    const auto found = std::ranges::find_if(package.package.entries, [&](const Entry& entry) {
        return entry.anchor == Anchor::metadata && entry.path == name && entry.kind == EntryKind::file;
    });
    return found == package.package.entries.end() ? nullptr : &*found;
}

std::string read_metadata(const StoredPackage& package, std::string_view name) {
    return std::string(NodeReader().read({.package = &package, .entry = find_metadata(package, name)}));
}

} // namespace rigup
