#include "fleet/bundle_format.hpp"

#include "base/digest.hpp"
#include "base/tar_writer.hpp"
#include "oci/json.hpp"

#include <charconv>

namespace rigup::fleet {
namespace {

constexpr int bundle_version = 1;
constexpr std::string_view index_name = "rigup-bundle.json";
constexpr uint64_t block_size = 512;
constexpr uint64_t largest_index = 64 * mebibyte;
constexpr uint64_t largest_bundle = uint64_t{1} << 56U;

std::string header_of(std::string_view path, uint64_t size) {
    std::string header;
    TarWriter([&](std::string_view bytes) {
        header += bytes;
    }).begin({.path = std::string(path), .mode = 0644, .content = {.size = size}});
    return header;
}

std::string padding_after(uint64_t size) {
    std::string zeros(-size % block_size, '\0');
    return zeros;
}

/// The index and its checksum, with which every version of the format starts.
std::string opening_of(const std::string& index) {
    const std::string checksum = fmt::format("{}  {}\n", sha256_of(index), index_name);
    return header_of(index_name, index.size()) + index + padding_after(index.size()) +
           header_of(std::string(index_name) + ".sha256", checksum.size()) + checksum + padding_after(checksum.size());
}

BundleMember member_in(const oci::Json& json) {
    BundleMember member{json.at("sha256"), json.at("size"), oci::text_member(json, "name")};
    if (!is_sha256(member.sha256) || !json.at("size").is_number_unsigned() || member.size > largest_bundle) {
        throw damaged_bundle("its index has a file with no valid sha256 and size");
    }
    return member;
}

BundleIndex parse_index(const std::string& text) {
    const oci::Json json = oci::parse_object(text, "its index");
    if (const oci::Json& version = oci::member(json, "bundle-version"); version != bundle_version) {
        throw Error("it has bundle-version {}, and this rigup reads version {}", version.dump(), bundle_version)
            .with_hint("upgrade rigup");
    }
    BundleIndex index{.targets = json.at("targets").get<Strings>(), .lock = member_in(json.at("lock"))};
    for (const auto& blob : json.at("blobs")) {
        index.blobs.push_back(member_in(blob));
    }
    return index;
}

void require_bytes(const File& bundle, uint64_t offset, std::string_view expected) {
    if (bundle.status().size < offset + expected.size()) {
        throw damaged_bundle("it is truncated");
    }
    if (bundle.read_range(offset, expected.size()) != expected) {
        throw damaged_bundle(fmt::format("its bytes from {} to {} are wrong", offset, offset + expected.size()));
    }
}

std::string read_index(const File& bundle) {
    const uint64_t file_size = bundle.status().size;
    const std::string header = bundle.read_range(0, std::min(file_size, block_size));
    if (!index_name.starts_with(header.substr(0, index_name.size()))) {
        throw Error("it is not a bundle, or its start is damaged")
            .with_hint("`rigup bundle` makes one; decompress it if it was compressed since");
    }
    // A tar header has the size at byte 124, in eleven octal digits.
    uint64_t size = 0;
    if (header.size() == block_size) {
        std::from_chars(&header[124], &header[135], size, 8);
    }
    require_bytes(bundle, 0, header_of(index_name, size));
    if (size > largest_index) {
        throw Error("its index is larger than the limit of {}", format_bytes(largest_index));
    }
    if (file_size < block_size + size) {
        throw damaged_bundle("it is truncated");
    }
    std::string text = bundle.read_range(block_size, size);
    require_bytes(bundle, 0, opening_of(text));
    return text;
}

} // namespace

Error damaged_bundle(std::string_view how) {
    return Error("it is damaged: {}", how).with_hint("copy it again, or make another with `rigup bundle`");
}

std::string BundleIndex::text() const {
    oci::Json listed = oci::Json::array();
    for (const auto& blob : blobs) {
        listed.push_back({{"name", blob.name}, {"sha256", blob.sha256}, {"size", blob.size}});
    }
    const oci::Json json{{"bundle-version", bundle_version},
                         {"targets", targets},
                         {"lock", {{"sha256", lock.sha256}, {"size", lock.size}}},
                         {"blobs", listed}};
    return json.dump(2, ' ', false, oci::Json::error_handler_t::replace) + "\n";
}

BundleLayout::BundleLayout(const std::string& text) : index(parse_index(text)) {
    std::string pending = opening_of(text);
    const auto place = [&](const std::string& path, BundleMember& member) {
        pending += header_of(path, member.size);
        member.offset = size + pending.size();
        framing[size] = std::exchange(pending, padding_after(member.size));
        size = member.offset + member.size;
        if (size > largest_bundle) {
            throw damaged_bundle("its index lists more than a file can hold");
        }
    };
    place("rigup.lock", index.lock);
    for (auto& blob : index.blobs) {
        place("blobs/sha256/" + blob.sha256, blob);
    }
    framing[size] = pending.append(2 * block_size, '\0');
    size += pending.size();
}

BundleLayout BundleLayout::read(const File& bundle) {
    BundleLayout layout(read_index(bundle));
    if (const uint64_t actual = bundle.status().size; actual != layout.size) {
        throw damaged_bundle(fmt::format("it is {}, with {} bytes in place of {}",
                                         actual < layout.size ? "truncated" : "too long", actual, layout.size));
    }
    for (const auto& [offset, bytes] : layout.framing) {
        require_bytes(bundle, offset, bytes);
    }
    return layout;
}

} // namespace rigup::fleet
