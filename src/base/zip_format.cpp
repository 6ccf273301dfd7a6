#include "base/zip_format.hpp"

#include "base/archive_reader.hpp"
#include "base/error.hpp"

#include <chrono>

namespace rigup {
namespace {

constexpr std::string_view local_signature = "PK\x03\x04";
constexpr std::string_view central_signature = "PK\x01\x02";
constexpr std::string_view end_signature = "PK\x05\x06";
constexpr std::string_view end64_signature = "PK\x06\x06";
constexpr size_t local_header_size = 30;
constexpr size_t central_header_size = 46;
constexpr uint64_t see_zip64 = 0xFFFFFFFF;

Error damaged_zip(std::string_view detail) {
    return Error("damaged zip: {}", detail);
}

std::string_view part(std::string_view bytes, uint64_t offset, uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) {
        throw damaged_zip("a header is cut short");
    }
    return bytes.substr(offset, size);
}

uint64_t little_endian(std::string_view bytes, size_t offset, size_t size) {
    uint64_t value = 0;
    const std::string_view digits = part(bytes, offset, size);
    for (size_t i = size; i > 0; --i) {
        value = (value << 8U) | static_cast<unsigned char>(digits[i - 1]);
    }
    return value;
}

/// Zip times have no zone. Reading them as UTC gives the same result everywhere.
int64_t from_dos_time(uint64_t dos) {
    using namespace std::chrono;
    const year_month_day date(year(static_cast<int>(1980 + (dos >> 25U))),
                              month(std::clamp<uint64_t>((dos >> 21U) & 15U, 1, 12)),
                              day(std::max<uint64_t>((dos >> 16U) & 31U, 1)));
    const auto time =
        sys_days(date) + hours((dos >> 11U) & 31U) + minutes((dos >> 5U) & 63U) + seconds((dos & 31U) * 2);
    return time.time_since_epoch().count();
}

/// `common` starts at the flags, from where both kinds of header are alike.
ZipMember read_member(std::string_view common, std::string_view name, std::string_view extra, uint64_t offset) {
    const uint64_t flags = little_endian(common, 0, 2);
    const uint64_t method = little_endian(common, 2, 2);
    if ((flags & 1U) != 0 || (method != 0 && method != 8)) {
        throw Error("{} in the zip is encrypted, or compressed with something other than deflate", name);
    }
    ZipMember member{.name = std::string(name),
                     .offset = offset,
                     .compressed_size = little_endian(common, 12, 4),
                     .size = little_endian(common, 16, 4),
                     .crc = static_cast<uint32_t>(little_endian(common, 8, 4)),
                     .is_deflated = method == 8,
                     .has_sizes = (flags & 8U) == 0,
                     .mtime = from_dos_time(little_endian(common, 4, 4))};
    while (extra.size() >= 4) {
        std::string_view field = extra.substr(4, little_endian(extra, 2, 2));
        const bool is_zip64 = little_endian(extra, 0, 2) == 1;
        extra.remove_prefix(4 + field.size());
        for (uint64_t* value : {&member.size, &member.compressed_size, &member.offset}) {
            if (is_zip64 && *value == see_zip64) {
                *value = little_endian(field, 0, 8);
                field.remove_prefix(8);
            }
        }
    }
    return member;
}

} // namespace

std::optional<std::pair<ZipMember, size_t>> peek_local_header(BufferedSource& zip) {
    std::string_view header = zip.peek(local_header_size);
    if (!header.starts_with(local_signature)) {
        return std::nullopt;
    }
    const size_t name_size = little_endian(header, 26, 2);
    const size_t extra_size = little_endian(header, 28, 2);
    header = zip.peek(local_header_size + name_size + extra_size);
    ZipMember member = read_member(header.substr(6), part(header, local_header_size, name_size),
                                   part(header, local_header_size + name_size, extra_size), 0);
    member.offset = zip.position();
    return std::pair(std::move(member), header.size());
}

std::vector<ZipMember> read_central_directory(const File& tail, uint64_t start) {
    // The end record may be followed by a comment, and preceded by zip64's record and locator.
    const uint64_t tail_size = tail.status().size;
    const uint64_t searched = std::min<uint64_t>(tail_size, 66 * kibibyte);
    const std::string end = tail.read_range(tail_size - searched, searched);
    const size_t at = end.rfind(end_signature);
    if (at == std::string::npos) {
        throw damaged_zip("it has no central directory");
    }
    const bool is_zip64 = at >= 76 && end.compare(at - 76, 4, end64_signature) == 0;
    const uint64_t size = is_zip64 ? little_endian(end, at - 36, 8) : little_endian(end, at + 12, 4);
    const uint64_t offset = is_zip64 ? little_endian(end, at - 28, 8) : little_endian(end, at + 16, 4);
    if (offset < start || size > std::min(tail_size, 512 * mebibyte)) {
        throw damaged_zip("its central directory is out of place");
    }
    const std::string directory = tail.read_range(offset - start, size);
    std::vector<ZipMember> members;
    for (std::string_view rest = directory; !rest.empty();) {
        if (!rest.starts_with(central_signature) || members.size() >= most_archive_entries) {
            throw damaged_zip("its central directory is malformed or too long");
        }
        const auto name = part(rest, central_header_size, little_endian(rest, 28, 2));
        const auto extra = part(rest, central_header_size + name.size(), little_endian(rest, 30, 2));
        members.push_back(read_member(rest.substr(8), name, extra, little_endian(rest, 42, 4)));
        members.back().unix_mode = little_endian(rest, 40, 2);
        rest.remove_prefix(
            part(rest, 0, central_header_size + name.size() + extra.size() + little_endian(rest, 32, 2)).size());
    }
    return members;
}

} // namespace rigup
