#include "base/archive_reader.hpp"

#include "base/error.hpp"
#include "base/path.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <unordered_map>

namespace rigup {
namespace {

constexpr std::array<char, 4 * kibibyte> zeros{};

std::string_view or_empty(const char* text) {
    return text != nullptr ? text : "";
}

} // namespace

ArchiveReader::ArchiveReader(Source& input, Format format)
    : input_(input), format_(format), archive_(archive_read_new()) {
    try {
        open();
    } catch (...) {
        archive_read_free(archive_);
        throw;
    }
}

ArchiveReader::~ArchiveReader() {
    archive_read_free(archive_);
}

void ArchiveReader::open() {
    if (format_ != Format::zip_stream) {
        format_ == Format::raw ? archive_read_support_format_raw(archive_) : archive_read_support_format_tar(archive_);
        if (format_ != Format::tar) {
            archive_read_support_format_empty(archive_);
        }
        archive_read_support_filter_gzip(archive_);
        archive_read_support_filter_bzip2(archive_);
        archive_read_support_filter_xz(archive_);
        archive_read_support_filter_zstd(archive_);
    } else {
        archive_read_support_format_zip_streamable(archive_);
        check(archive_read_set_format_option(archive_, "zip", "ignorecrc32", "1"));
    }
    const auto pull = [](archive*, void* context, const void** buffer) -> la_ssize_t {
        auto& self = *static_cast<ArchiveReader*>(context);
        try {
            const auto bytes = self.input_.read();
            *buffer = bytes.data();
            return static_cast<la_ssize_t>(bytes.size());
        } catch (...) {
            self.input_failure_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    };
    check(archive_read_open(archive_, this, nullptr, pull, nullptr));
}

std::string ArchiveReader::safe_path(const char* path) const {
    return safe_relative_path(format_ == Format::layer ? trim(or_empty(path), "/") : or_empty(path));
}

void ArchiveReader::check(int result) {
    if (input_failure_) {
        std::rethrow_exception(input_failure_);
    }
    // Warnings are about names that the C locale can't spell, whose bytes are kept as they are.
    if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY) {
        throw Error("damaged archive: {}", or_empty(archive_error_string(archive_)));
    }
}

std::optional<ArchiveReader::Member> ArchiveReader::next() {
    archive_entry* header = nullptr;
    const int result = archive_read_next_header(archive_, &header);
    check(result);
    if (result == ARCHIVE_EOF) {
        return std::nullopt;
    }
    size_ = archive_entry_size(header);
    position_ = hole_end_ = 0;
    after_hole_ = {};
    Member member{.entry = {.path = safe_path(archive_entry_pathname(header)),
                            .mode = archive_entry_perm(header),
                            .mtime = archive_entry_mtime(header),
                            .uid = static_cast<uint32_t>(archive_entry_uid(header)),
                            .gid = static_cast<uint32_t>(archive_entry_gid(header)),
                            .content = {.size = size_}},
                  .hard_link_to = safe_path(archive_entry_hardlink(header))};
    Entry& entry = member.entry;
    if (const auto type = archive_entry_filetype(header); type == AE_IFDIR) {
        entry.kind = EntryKind::directory;
    } else if (type == AE_IFLNK) {
        entry.kind = EntryKind::symlink;
        entry.link_target = or_empty(archive_entry_symlink(header));
    } else {
        member.is_special = type != AE_IFREG && member.hard_link_to.empty();
    }
    archive_entry_xattr_reset(header);
    const char* name = nullptr;
    const void* value = nullptr;
    for (size_t size = 0; archive_entry_xattr_next(header, &name, &value, &size) == ARCHIVE_OK;) {
        entry.xattrs.emplace_back(name, std::string(static_cast<const char*>(value), size));
    }
    return member;
}

std::string_view ArchiveReader::read() {
    while (position_ >= hole_end_ && after_hole_.empty()) {
        const void* block = nullptr;
        size_t size = 0;
        la_int64_t offset = 0;
        const int result = archive_read_data_block(archive_, &block, &size, &offset);
        check(result);
        if (result == ARCHIVE_EOF && position_ >= size_) {
            return {};
        }
        hole_end_ = result == ARCHIVE_EOF ? size_ : offset;
        after_hole_ = {static_cast<const char*>(block), size};
    }
    const auto bytes = position_ < hole_end_
                           ? std::string_view(zeros.data(), std::min<uint64_t>(zeros.size(), hole_end_ - position_))
                           : std::exchange(after_hole_, {});
    position_ += bytes.size();
    return bytes;
}

std::string make_zip(const StringMap& files) {
    std::string bytes;
    const auto append = [](archive*, void* target, const void* data, size_t size) {
        static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
        return static_cast<la_ssize_t>(size);
    };
    const Handle<archive, archive_write_free> zip(archive_write_new());
    archive_write_set_format_zip(zip.get());
    archive_write_set_bytes_in_last_block(zip.get(), 1);
    archive_write_open(zip.get(), &bytes, nullptr, append, nullptr);
    for (const auto& [name, content] : files) {
        const Handle<archive_entry, archive_entry_free> header(archive_entry_new());
        archive_entry_set_pathname(header.get(), name.c_str());
        archive_entry_set_mode(header.get(), AE_IFREG | 0644);
        archive_entry_set_size(header.get(), static_cast<la_int64_t>(content.size()));
        archive_write_header(zip.get(), header.get());
        archive_write_data(zip.get(), content.data(), content.size());
    }
    if (archive_write_close(zip.get()) != ARCHIVE_OK) {
        throw Error("cannot make a zip: {}", or_empty(archive_error_string(zip.get())));
    }
    return bytes;
}

void unpack_tar(Source& tar, ContentSink& sink, std::vector<Entry>& entries) {
    ArchiveReader reader(tar, ArchiveReader::Format::tar);
    std::unordered_map<std::string, size_t> positions;
    while (auto member = reader.next()) {
        Entry& entry = member->entry;
        if (member->is_special) {
            throw Error("{} is a device or a pipe, which a toolchain can't hold", entry.path);
        }
        if (!member->hard_link_to.empty()) {
            const auto original = positions.find(member->hard_link_to);
            if (original == positions.end()) {
                throw Error("{} is a hard link to {}, which is not in the archive", entry.path, member->hard_link_to);
            }
            std::string path = std::move(entry.path);
            entry = entries[original->second];
            entry.path = std::move(path);
        } else if (entry.kind == EntryKind::file) {
            entry.content = sink.write(reader, entry.content.size);
        }
        if (entries.size() >= most_archive_entries) {
            throw Error("the archive has more than {} entries", most_archive_entries);
        }
        if (!entry.path.empty()) {
            positions[entry.path] = entries.size();
            entries.push_back(std::move(entry));
        }
    }
}

} // namespace rigup
