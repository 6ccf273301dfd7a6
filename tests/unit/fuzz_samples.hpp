// Small packages in memory.
#pragma once

#include "base/file.hpp"
#include "base/package.hpp"
#include "base/tar_writer.hpp"
#include "sources/rpm/header.hpp"

#include <atomic>
#include <bit>

namespace rigup::samples {

using rpm::Header;
using rpm::Tag;

inline std::string four_bytes(uint32_t value, std::endian order = std::endian::big) {
    value = order == std::endian::native ? value : std::byteswap(value);
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

class HeaderBuilder {
public:
    HeaderBuilder& texts(Tag tag, const Strings& values) {
        begin(tag, 8, values.size());
        data_ += join(values, {"\0", 1}) + '\0';
        return *this;
    }
    HeaderBuilder& numbers(Tag tag, const std::vector<uint32_t>& values) {
        begin(tag, 4, values.size());
        for (const uint32_t value : values) {
            data_ += four_bytes(value);
        }
        return *this;
    }
    std::string bytes() const { return four_bytes(index_.size() / 16) + four_bytes(data_.size()) + index_ + data_; }

private:
    void begin(Tag tag, uint32_t type, size_t count) {
        index_ += four_bytes(std::to_underlying(tag)) + four_bytes(type) + four_bytes(data_.size()) + four_bytes(count);
    }

    std::string index_;
    std::string data_;
};

class TextSink final : public ContentSink {
public:
    Content write(Source& bytes, uint64_t size) override {
        if (texts_.emplace_back(read_all(bytes, size)).size() != size) {
            throw Error("cut short");
        }
        return {.blob = static_cast<uint32_t>(texts_.size() - 1), .size = size};
    }
    void read(const Content& content, const Sink& sink) override { sink(texts_.at(content.blob)); }
    File scratch_file() override { return nameless_file(""); }
    std::atomic<size_t>& busy_threads() override { return busy_; }

private:
    Strings texts_;
    std::atomic<size_t> busy_;
};

/// In rpm's own form of cpio: a symlink, two hard links and a device.
inline std::string package_with_numbered_members(const std::string& folder) {
    const std::string header = HeaderBuilder()
                                   .texts(Tag::folder_names, {folder})
                                   .texts(Tag::file_names, {"link", "one", "two", "null"})
                                   .numbers(Tag::folder_indexes, {0, 0, 0, 0})
                                   .numbers(Tag::file_modes, {0120777, 0104755, 0104755, 020666})
                                   .numbers(Tag::file_sizes, {3, 5, 5, 0})
                                   .numbers(Tag::file_inodes, {1, 2, 2, 3})
                                   .texts(Tag::file_link_targets, {"one", "", "", ""})
                                   .texts(Tag::post_script, {"echo done"})
                                   .bytes();
    const std::string magic(Header::magic);
    return "\xED\xAB\xEE\xDB" + std::string(92, '\0') + magic + HeaderBuilder().bytes() + magic + header +
           "07070X00000000..one.07070X00000003..07070X00000001..07070X00000002..bytes...070701" + std::string(88, '0') +
           "0000000b00000000TRAILER!!!" + std::string(4, '\0');
}

/// Each file holds its `link_target`.
inline std::string tar_of(std::vector<Entry> entries) {
    std::string bytes;
    TarWriter writer([&](std::string_view piece) { bytes += piece; });
    for (auto& entry : entries) {
        const std::string text = entry.kind == EntryKind::file ? std::exchange(entry.link_target, "") : "";
        entry.content.size = text.size();
        writer.begin(entry);
        writer.write(text);
    }
    writer.finish();
    return bytes;
}

inline std::string ar_member(std::string_view name, std::string_view bytes) {
    return fmt::format("{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n{}{}", name, 0, 0, 0, 100644, bytes.size(), bytes,
                       bytes.size() % 2 == 0 ? "" : "\n");
}

} // namespace rigup::samples
