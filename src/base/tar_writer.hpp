#pragma once

#include "base/package.hpp"

namespace rigup {

/// Writes POSIX tar. Digests of images rest on these bytes, so they must not change with a library's version.
class TarWriter {
public:
    explicit TarWriter(Sink sink) : sink_(std::move(sink)) {}

    /// A file's `content.size` bytes go to `write` next.
    void begin(const Entry& entry);
    void write(std::string_view bytes);
    void finish();

private:
    void pad();

    Sink sink_;
    uint64_t written_ = 0;
    uint64_t member_end_ = 0;
};

} // namespace rigup
