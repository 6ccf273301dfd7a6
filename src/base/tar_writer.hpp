#pragma once

#include "base/package.hpp"

namespace rigup {

/// Writes POSIX tar. Digests of images rest on these bytes, so they must not change with a library's version.
class TarWriter {
public:
    /// dpkg reads only GNU's long names.
    enum class LongNames : uint8_t { pax, gnu };

    explicit TarWriter(Sink sink, LongNames long_names = LongNames::pax)
        : sink_(std::move(sink)), long_names_(long_names) {}

    /// A file's `content.size` bytes go to `write` next, unless it has a `link_target`, which makes it a hard link.
    void begin(const Entry& entry);
    void write(std::string_view bytes);
    void finish();

private:
    void pad();
    void extend(char type, const std::string& text);

    Sink sink_;
    LongNames long_names_;
    uint64_t written_ = 0;
    uint64_t member_end_ = 0;
};

} // namespace rigup
