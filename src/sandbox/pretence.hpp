#pragma once

#include "base/process.hpp"

namespace rigup {

/// Lets programs in a namespace of one user believe that they are root.
///
/// Changes of owner and of identity can't work there, and succeed with no effect. Owners are noted instead, so that
/// an image has the same ones whoever builds it. Requests to flush to the disk succeed too: the root is scratch.
class Pretence : Immovable {
public:
    struct Owner {
        uint32_t uid = 0;
        uint32_t gid = 0;
    };

    /// `root` is the folder that the commands have as theirs.
    explicit Pretence(fs::path root) : root_(std::move(root)) {}

    Outcome run(const Command& command);
    /// Follows symlinks inside the root, and returns a path relative to it.
    std::string resolve(std::string_view path) const;
    /// Nothing for a file that was given to nobody but root.
    std::optional<Owner> owner_of(const FileStatus& file) const;

private:
    struct Call;
    struct Given {
        Owner owner;
        /// Keeps the inode's number from going to another file.
        File file;
    };

    void answer_next(const File& listener);
    File file_named_in(const Call& call) const;

    fs::path root_;
    std::map<std::pair<uint64_t, uint64_t>, Given> given_;
};

} // namespace rigup
