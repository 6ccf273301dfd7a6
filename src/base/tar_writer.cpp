#include "base/tar_writer.hpp"

#include "base/error.hpp"

namespace rigup {
namespace {

constexpr size_t tar_block = 512;
constexpr size_t longest_tar_name = 100;
constexpr uint64_t largest_tar_size = (uint64_t{1} << 33U) - 1;
constexpr uint32_t largest_tar_id = (1U << 21U) - 1;

std::string ustar_header(std::string_view name, char type, const Entry& entry, uint64_t size) {
    std::string block(tar_block, '\0');
    const auto put = [&](size_t offset, std::string_view text) { block.replace(offset, text.size(), text); };
    put(0, name.substr(0, longest_tar_name));
    put(100, fmt::format("{:07o}", entry.mode & 07777U));
    put(108, fmt::format("{:07o}", std::min(entry.uid, largest_tar_id)));
    put(116, fmt::format("{:07o}", std::min(entry.gid, largest_tar_id)));
    put(124, fmt::format("{:011o}", std::min(size, largest_tar_size)));
    put(136, fmt::format("{:011o}", entry.mtime));
    put(148, "        ");
    block[156] = type;
    put(157, std::string_view(entry.link_target).substr(0, longest_tar_name));
    put(257, "ustar");
    put(263, "00");
    uint32_t sum = 0;
    for (const char c : block) {
        sum += static_cast<unsigned char>(c);
    }
    put(148, fmt::format("{:06o}{}", sum, '\0'));
    return block;
}

/// "LENGTH key=value\n", where the length counts its own digits.
std::string pax_record(std::string_view key, std::string_view value) {
    const size_t rest = key.size() + value.size() + 3;
    const size_t length = rest + std::to_string(rest + std::to_string(rest).size()).size();
    return fmt::format("{} {}={}\n", length, key, value);
}

} // namespace

void TarWriter::write(std::string_view bytes) {
    sink_(bytes);
    written_ += bytes.size();
}

void TarWriter::pad() {
    if (written_ != member_end_) {
        throw Error("a file changed its size while it was being archived");
    }
    write(std::string(-written_ % tar_block, '\0'));
}

void TarWriter::extend(char type, const std::string& text) {
    write(ustar_header(type == 'x' ? "PaxHeader" : "././@LongLink", type, {}, text.size()) + text);
    member_end_ = written_;
    pad();
}

void TarWriter::begin(const Entry& entry) {
    pad();
    const std::string name = entry.kind == EntryKind::directory ? entry.path + "/" : entry.path;
    const uint64_t size = entry.kind == EntryKind::file && entry.link_target.empty() ? entry.content.size : 0;
    std::string extended;
    extended += name.size() > longest_tar_name ? pax_record("path", name) : "";
    extended += entry.link_target.size() > longest_tar_name ? pax_record("linkpath", entry.link_target) : "";
    extended += size > largest_tar_size ? pax_record("size", std::to_string(size)) : "";
    extended += entry.uid > largest_tar_id ? pax_record("uid", std::to_string(entry.uid)) : "";
    extended += entry.gid > largest_tar_id ? pax_record("gid", std::to_string(entry.gid)) : "";
    for (const auto& [key, value] : entry.xattrs) {
        extended += pax_record("SCHILY.xattr." + key, value);
    }
    if (long_names_ == LongNames::pax && !extended.empty()) {
        extend('x', extended);
    }
    for (const auto& [type, text] : {std::pair('K', entry.link_target), std::pair('L', name)}) {
        if (long_names_ == LongNames::gnu && text.size() > longest_tar_name) {
            extend(type, text + '\0');
        }
    }
    const char type = entry.kind == EntryKind::directory ? '5'
                      : entry.kind == EntryKind::symlink ? '2'
                      : entry.link_target.empty()        ? '0'
                                                         : '1';
    write(ustar_header(name, type, entry, size));
    member_end_ = written_ + size;
}

void TarWriter::finish() {
    pad();
    write(std::string(2 * tar_block, '\0'));
}

} // namespace rigup
