#pragma once

#include "base/stream.hpp"
#include "base/text.hpp"

#include <optional>

namespace rigup::rpm {

enum class Tag : uint16_t {
    // In a package's signature header.
    dsa_of_header = 267,
    rsa_of_header = 268,
    openpgp_of_header = 278,
    rsa_of_package = 1002,
    dsa_of_package = 1005,
    // In its main header.
    name = 1000,
    version = 1001,
    release = 1002,
    epoch = 1003,
    install_time = 1008,
    license = 1014,
    arch = 1022,
    post_script = 1024,
    file_sizes = 1028,
    file_modes = 1030,
    file_mtimes = 1034,
    file_digests = 1035,
    file_link_targets = 1036,
    file_flags = 1037,
    provide_names = 1047,
    require_flags = 1048,
    require_names = 1049,
    require_versions = 1050,
    conflict_flags = 1053,
    conflict_names = 1054,
    conflict_versions = 1055,
    obsolete_names = 1090,
    file_devices = 1095,
    file_inodes = 1096,
    provide_flags = 1112,
    provide_versions = 1113,
    obsolete_flags = 1114,
    obsolete_versions = 1115,
    folder_indexes = 1116,
    file_names = 1117,
    folder_names = 1118,
    transaction_id = 1128,
    posttrans_script = 1152,
    long_file_sizes = 5008,
    file_capabilities = 5010,
    file_digest_kind = 5011,
    payload_digest = 5092,
    payload_digest_kind = 5093,
};

uint64_t from_big_endian(std::string_view bytes);

/// A table of tagged values. An absent tag reads as empty; one that points outside the header is an error.
class Header {
public:
    /// What precedes a header in a package, but not in a database.
    static constexpr std::string_view magic{"\x8E\xAD\xE8\x01\0\0\0\0", 8};

    explicit Header(std::string bytes);

    const std::string& bytes() const { return bytes_; }
    std::string text(Tag tag) const;
    Strings texts(Tag tag) const;
    uint64_t number(Tag tag) const;
    std::vector<uint64_t> numbers(Tag tag) const;
    std::string_view binary(Tag tag) const;
    /// Overwrites the value of a tag that has one 32-bit number.
    void replace_number(Tag tag, uint32_t value);

    /// Absolute, in the order of the other tags of files.
    Strings paths() const;

private:
    struct Field {
        uint64_t type = 0;
        uint64_t count = 0;
        /// From the value to the end of the header.
        std::string_view data;
    };
    Field find(Tag tag) const;

    std::string bytes_;
    size_t data_start_ = 0;
};

struct PackageHeaders {
    Header signature;
    Header main;
};

/// Leaves `package` at the start of its payload.
PackageHeaders read_headers(BufferedSource& package);

} // namespace rigup::rpm
