#pragma once

#include "base/file.hpp"

#include <memory>

namespace rigup {

/// Writes a file from start to end.
///
/// Filling the page cache costs as much processor time as decompressing, for data that a build mostly never reads.
/// So blocks go straight to the disk while it keeps up, and to the page cache when it falls behind.
class BulkWriter : Immovable {
public:
    BulkWriter(const File& file, uint64_t expected_size);
    ~BulkWriter();

    void write(std::string_view bytes);
    void finish();

private:
    class DirectQueue;
    const File& file_;
    uint64_t offset_ = 0;
    std::unique_ptr<DirectQueue> queue_;
};

/// Shows `sink` a whole file. What a big one does not have in the page cache is read past it, for the same reason.
void read_once(const File& file, const Sink& sink);

/// `target` must be empty.
void copy_file(const File& source, const File& target);

} // namespace rigup
