#include "sources/rpm/header.hpp"

#include "base/archive_reader.hpp"
#include "base/error.hpp"

namespace rigup::rpm {
namespace {

constexpr size_t lead_size = 96;
constexpr size_t counts_size = 8;
constexpr size_t field_size = 16;
// rpm's own limits.
constexpr uint64_t most_fields = 0xFFFF;
constexpr uint64_t largest_header = 256 * mebibyte;

enum FieldType : uint8_t {
    int8_type = 2,
    int32_type = 4,
    int64_type = 5,
    text_type = 6,
    binary_type = 7,
    last_type = 9
};

Error damaged_header() {
    return Error("an rpm header is damaged");
}

/// Where the values start, and where they end.
std::pair<uint64_t, uint64_t> header_extent(std::string_view start) {
    if (start.size() < counts_size) {
        throw damaged_header();
    }
    const uint64_t fields = from_big_endian(start.substr(0, 4));
    const uint64_t data = from_big_endian(start.substr(4, 4));
    if (fields > most_fields || data > largest_header) {
        throw damaged_header();
    }
    return {counts_size + (fields * field_size), counts_size + (fields * field_size) + data};
}

Header read_header(BufferedSource& package) {
    if (package.peek(Header::magic.size()) != Header::magic) {
        throw damaged_header();
    }
    package.skip(Header::magic.size());
    const uint64_t size = header_extent(package.peek(counts_size)).second;
    SliceSource bytes(package, size);
    return Header(read_all(bytes, size));
}

} // namespace

uint64_t from_big_endian(std::string_view bytes) {
    uint64_t value = 0;
    for (const char byte : bytes) {
        value = (value << 8U) | static_cast<unsigned char>(byte);
    }
    return value;
}

Header::Header(std::string bytes) : bytes_(std::move(bytes)) {
    const auto [start, end] = header_extent(bytes_);
    if (end > bytes_.size()) {
        throw damaged_header();
    }
    data_start_ = start;
}

Header::Field Header::find(Tag tag) const {
    const std::string_view bytes = bytes_;
    const auto word = [&](size_t at) { return from_big_endian(bytes.substr(at, 4)); };
    for (size_t at = counts_size; at < data_start_; at += field_size) {
        if (word(at) == std::to_underlying(tag)) {
            if (data_start_ + word(at + 8) + word(at + 12) > bytes.size()) {
                throw damaged_header();
            }
            return {word(at + 4), word(at + 12), bytes.substr(data_start_ + word(at + 8))};
        }
    }
    return {};
}

Strings Header::texts(Tag tag) const {
    auto [type, count, data] = find(tag);
    if (count > most_archive_entries || (count > 0 && (type < text_type || type == binary_type || type > last_type))) {
        throw damaged_header();
    }
    Strings values;
    while (values.size() < count) {
        const size_t end = data.find('\0');
        if (end == std::string_view::npos) {
            throw damaged_header();
        }
        values.emplace_back(data.substr(0, end));
        data.remove_prefix(end + 1);
    }
    return values;
}

std::string Header::text(Tag tag) const {
    const Strings values = texts(tag);
    return values.empty() ? "" : values.front();
}

std::vector<uint64_t> Header::numbers(Tag tag) const {
    const auto [type, count, data] = find(tag);
    if (count == 0) {
        return {};
    }
    const size_t width = type >= int8_type && type <= int64_type ? size_t{1} << (type - int8_type) : 0;
    if (width == 0 || count > most_archive_entries || count * width > data.size()) {
        throw damaged_header();
    }
    std::vector<uint64_t> values(count);
    for (size_t i = 0; i < count; ++i) {
        values[i] = from_big_endian(data.substr(i * width, width));
    }
    return values;
}

uint64_t Header::number(Tag tag) const {
    const auto values = numbers(tag);
    return values.empty() ? 0 : values.front();
}

std::string_view Header::binary(Tag tag) const {
    const Field field = find(tag);
    return field.type == binary_type ? field.data.substr(0, field.count) : "";
}

void Header::replace_number(Tag tag, uint32_t value) {
    if (const Field field = find(tag); field.type == int32_type && field.data.size() >= sizeof(value)) {
        const size_t start = bytes_.size() - field.data.size();
        for (size_t i = sizeof(value); i-- > 0; value >>= 8U) {
            bytes_[start + i] = static_cast<char>(value & 0xFFU);
        }
    }
}

Strings Header::paths() const {
    const Strings folders = texts(Tag::folder_names);
    const auto indexes = numbers(Tag::folder_indexes);
    Strings names = texts(Tag::file_names);
    uint64_t total = 0;
    for (size_t i = 0; i < names.size(); ++i) {
        if (i >= indexes.size() || indexes[i] >= folders.size() || total > largest_header) {
            throw damaged_header();
        }
        total += names[i].insert(0, folders[indexes[i]]).size();
    }
    return names;
}

PackageHeaders read_headers(BufferedSource& package) {
    if (package.peek(4) != "\xED\xAB\xEE\xDB") {
        throw Error("it is not an rpm package");
    }
    package.skip(lead_size);
    Header signature = read_header(package);
    package.skip((8 - (signature.bytes().size() % 8)) % 8);
    return {std::move(signature), read_header(package)};
}

} // namespace rigup::rpm
