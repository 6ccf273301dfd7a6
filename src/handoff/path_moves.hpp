#pragma once

#include "base/text.hpp"

namespace rigup {

/// Folders that were at one absolute path when a build began, and are at another now.
class PathMoves {
public:
    /// Both map a folder's role to its path.
    PathMoves(const StringMap& before, const StringMap& now);

    bool empty() const { return moves_.empty(); }
    /// A path that each tool quotes in its own way, and so can't be replaced in their files.
    std::optional<std::string> awkward_path() const;

    bool is_named_in(std::string_view text) const;
    std::string applied_to(std::string_view text) const;
    /// Whether compiler options put a moved path into a macro, and so into the program.
    bool is_defined_in(std::string_view options) const;

private:
    using Move = std::pair<std::string, std::string>;

    /// Where each old path starts, in order.
    std::map<size_t, const Move*> find_in(std::string_view text) const;

    /// Longest old path first.
    std::vector<Move> moves_;
};

} // namespace rigup
