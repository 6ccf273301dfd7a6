#pragma once

#include "base/package.hpp"

#include <exception>
#include <optional>

struct archive;

namespace rigup {

/// Reads a tar or zip stream member by member. As a source, it gives the current member's bytes.
class ArchiveReader final : public Source {
public:
    enum class Format : uint8_t {
        /// Plain, or compressed with gzip, bzip2, xz or zstd.
        tar,
        /// A tar whose paths may start at the root.
        layer,
        /// One member: the stream itself, decompressed if it is compressed.
        raw,
        /// By local headers alone, which lack modes, and without checking CRCs.
        zip_stream,
    };
    struct Member {
        /// With a safe path, and the size in `content`.
        Entry entry;
        std::string hard_link_to;
        /// A device or a pipe.
        bool is_special = false;
    };

    ArchiveReader(Source& input, Format format);
    ~ArchiveReader() override;

    std::optional<Member> next();
    std::string_view read() override;

private:
    void check(int result);
    void open();
    std::string safe_path(const char* path) const;

    Source& input_;
    Format format_;
    archive* archive_;
    /// Exceptions can't pass through libarchive.
    std::exception_ptr input_failure_;
    uint64_t position_ = 0;
    uint64_t size_ = 0;
    /// Where the next stored bytes of a sparse file begin, and those bytes.
    uint64_t hole_end_ = 0;
    std::string_view after_hole_;
};

/// A small zip of the files, by name.
std::string make_zip(const StringMap& files);

inline constexpr size_t most_archive_entries = 2'000'000;

/// Stores the files of a tar stream, and appends its entries.
void unpack_tar(Source& tar, ContentSink& sink, std::vector<Entry>& entries);

} // namespace rigup
