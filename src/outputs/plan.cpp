#include "outputs/plan.hpp"

#include "outputs/tree_writer.hpp"
#include "tree/render.hpp"

#include <unordered_set>

namespace rigup {
namespace {

template <class Item>
const Item* find_by_path(const std::vector<Item>& sorted, const std::string& path) {
    const auto found = std::ranges::lower_bound(sorted, path, {}, &Item::path);
    return found != sorted.end() && found->path == path ? &*found : nullptr;
}

class Planner {
public:
    Planner(const fs::path& prefix, const PrefixState& state, const std::vector<Condition>& conditions,
            const Tree& tree, bool repair)
        : prefix_(prefix), root_(File::directory(prefix)), state_(state), conditions_(conditions), tree_(tree),
          repair_(repair) {}

    Plan run() && {
        for (size_t i = 0; i < state_.paths.size(); ++i) {
            consider_old(state_.paths[i], conditions_[i]);
        }
        for (const auto& node : tree_.nodes) {
            consider_new(node);
        }
        remove_bytecode();
        for (const auto& folder : replaced_folders_) {
            require_emptied(folder);
        }
        plan_.removals.assign(removals_.begin(), removals_.end());
        std::ranges::sort(plan_.removals, std::greater());
        return std::move(plan_);
    }

private:
    static bool is_folder(const auto& item) { return item.kind == EntryKind::directory; }

    Error in_the_way(const std::string& path) const {
        return Error("{} is in the way, and rigup did not put it there", (prefix_ / path).string())
            .with_hint("move it elsewhere");
    }

    void consider_old(const OwnedPath& old, Condition condition) {
        const Node* node = find_by_path(tree_.nodes, old.path);
        if (node != nullptr && is_folder(*node) == is_folder(old)) {
            return;
        }
        if (condition == Condition::edited && (!repair_ || is_folder(old))) {
            plan_.kept.push_back(old.path);
        } else if (condition != Condition::missing) {
            removals_.insert(old.path);
            note_module(old.path);
        }
    }

    void write(const Node& node) {
        plan_.writes.push_back(&node);
        if (is_folder(node)) {
            new_folders_.insert(node.path);
        }
    }

    void consider_new(const Node& node) {
        if (new_folders_.contains(parent_of(node.path))) {
            write(node);
            return;
        }
        const OwnedPath* old = find_by_path(state_.paths, node.path);
        const Condition condition = old != nullptr ? conditions_[old - state_.paths.data()] : Condition::edited;
        const bool is_same = old != nullptr && old->fingerprint == fingerprint_of(node, tree_.placement);
        if (is_same && condition == Condition::intact) {
            plan_.unwritten.push_back(*old);
            return;
        }
        const auto status = root_.child_status(node.path);
        const bool is_folder_there = status && status->type == FileStatus::Type::directory;
        if (removals_.contains(node.path) && is_folder_there) {
            replaced_folders_.push_back(node.path);
        }
        const bool is_free = !status || removals_.contains(node.path);
        if (!is_free && is_folder(node) != is_folder_there) {
            throw in_the_way(node.path);
        }
        const bool may_replace =
            condition != Condition::edited || (repair_ && (old != nullptr || state_.identity.empty()));
        if (is_free || (may_replace && !is_folder(node))) {
            write(node);
            note_module(node.path);
        } else {
            plan_.unwritten.push_back(is_same ? *old : expected_path(node, tree_.placement));
            if (condition_of(root_, plan_.unwritten.back(), Depth::content) != Condition::intact) {
                plan_.kept.push_back(node.path);
            }
        }
    }

    void note_module(const std::string& path) {
        if (path.ends_with(".py")) {
            const std::string_view name = name_of(path);
            changed_modules_[join_path(parent_of(path), "__pycache__")].emplace(name.substr(0, name.size() - 3));
        }
    }

    /// Python would trust the bytecode of a replaced module of the same size and time, and an emptied package
    /// would still import.
    void remove_bytecode() {
        for (const auto& [folder, modules] : changed_modules_) {
            const auto status = root_.child_status(folder);
            if (!status || status->type != FileStatus::Type::directory) {
                continue;
            }
            for (const auto& file : list_directory(prefix_ / folder)) {
                const std::string name = file.filename();
                const std::string path = join_path(folder, name);
                if (name.ends_with(".pyc") && modules.contains(std::string(cut(name, ".").first)) &&
                    find_by_path(tree_.nodes, path) == nullptr) {
                    removals_.insert(path);
                }
            }
            if (find_by_path(tree_.nodes, folder) == nullptr) {
                removals_.insert(folder);
            }
        }
    }

    void require_emptied(const std::string& folder) const {
        for (const auto& item : fs::recursive_directory_iterator(prefix_ / folder)) {
            if (const std::string path = item.path().lexically_relative(prefix_); !removals_.contains(path)) {
                throw in_the_way(path);
            }
        }
    }

    const fs::path& prefix_;
    File root_;
    const PrefixState& state_;
    const std::vector<Condition>& conditions_;
    const Tree& tree_;
    bool repair_;
    Plan plan_;
    std::unordered_set<std::string> removals_;
    std::unordered_set<std::string_view> new_folders_;
    Strings replaced_folders_;
    /// From each __pycache__ to the modules beside it that go or change.
    std::map<std::string, std::unordered_set<std::string>> changed_modules_;
};

} // namespace

Plan plan_update(const fs::path& prefix, const PrefixState& state, const std::vector<Condition>& conditions,
                 const Tree& tree, bool repair) {
    return Planner(prefix, state, conditions, tree, repair).run();
}

} // namespace rigup
