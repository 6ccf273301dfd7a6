#pragma once

#include "rootfs/base_image.hpp"
#include "sandbox/pretence.hpp"
#include "tree/root_tree.hpp"

namespace rigup {

/// A writable copy of a root, in which its own package manager runs with no network and no rights on the machine.
class Workshop : Immovable {
public:
    /// Where commands find the files of `inbox`.
    static constexpr const char* inbox_path = "/tmp/rigup";

    /// `base` may be null.
    Workshop(BaseImage* base, fs::path bubblewrap, const Cache& cache, Reporter& reporter);

    ~Workshop();

    const fs::path& root() const { return root_; }
    const fs::path& inbox() const { return inbox_; }

    /// Both must come before the first command. `wanted` chooses among the tree's files and links.
    void write(const RootTree& tree, const std::function<bool(const Node&)>& wanted);
    void write_file(const std::string& path, std::string_view text, uint32_t mode);

    /// With all that it printed as `output`.
    Outcome run(const Strings& arguments);

    /// Makes `tree` what the root now holds, less logs, caches and what identifies one machine.
    void capture(RootTree& tree) const;

private:
    /// Private, so no other user can reach the root's set-user-id programs, which are the caller's.
    TemporaryDirectory folder_;
    fs::path root_;
    fs::path inbox_;
    fs::path bubblewrap_;
    Reporter& reporter_;
    Pretence pretence_;
    /// The true modes, which might have kept the caller from writing.
    std::map<std::string, uint32_t> pending_modes_;
};

/// For a package manager that failed: the end of what it printed is the cause.
Error script_failure(std::string_view package, const Outcome& outcome);

} // namespace rigup
