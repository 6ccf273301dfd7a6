#pragma once

#include "tree/tree.hpp"

#include <deque>
#include <unordered_map>

namespace rigup {

/// Decides who gets each path, as if the nodes were written to a disk one after another.
class Merger : Immovable {
public:
    /// Follows symlinks among the folders of the path, and fails where one leads outside the tree.
    /// Returns the slot for the path, which shows whichever node wins it in the end.
    const Node& add(Node node);
    /// Does not follow symlinks.
    const Node* find(std::string_view path) const;
    /// Unless something has that path.
    void add_link(const std::string& path, std::string target);
    /// The names in a folder.
    Strings children_of(std::string_view folder) const;

    Strings conflict_warnings() const;
    std::vector<Node> take_sorted() &&;

private:
    Node& insert(Node node);
    /// Creates what is missing, and returns the path with no symlink in it.
    std::string resolve_folder(std::string_view path, const Node& wanted_by, int& links_left);
    void note_conflict(const Node& loser, const Node& winner, const std::string& path);

    Node root_{.path = ".", .kind = EntryKind::directory};
    std::deque<Node> nodes_;
    std::unordered_map<std::string_view, Node*> by_path_;
    /// Entries come folder by folder.
    std::optional<std::pair<std::string, std::string>> last_folder_;
    /// From the losing and the winning package to the paths.
    std::map<std::pair<std::string, std::string>, Strings> conflicts_;
};

} // namespace rigup
