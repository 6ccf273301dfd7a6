#pragma once

#include "outputs/prefix_state.hpp"

namespace rigup {

/// An update of a prefix that either leaves it as it was or can be completed by any later process.
///
/// New files are written to a staging tree. The next state, once saved, is the point of no return: after it come
/// only removals and renames, and each may be repeated.
class Transaction : Immovable {
public:
    explicit Transaction(fs::path prefix);
    /// Discards what was staged, unless it was committed.
    ~Transaction();

    fs::path staging_folder() const { return record_path(prefix_, "update/files"); }
    /// `new_paths` is how many paths were staged.
    void commit(const PrefixState& next, const Strings& removals, size_t new_paths);

    static bool is_unfinished(const fs::path& prefix);
    /// Completes or discards what a killed process left.
    static void recover(const fs::path& prefix);

private:
    fs::path prefix_;
};

} // namespace rigup
