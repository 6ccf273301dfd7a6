#pragma once

#include "base/package.hpp"

namespace rigup {

/// What a local header or the central directory says of a member.
struct ZipMember {
    std::string name;
    /// Of its local header.
    uint64_t offset = 0;
    uint64_t compressed_size = 0;
    uint64_t size = 0;
    uint32_t crc = 0;
    bool is_deflated = false;
    /// A local header may leave the sizes and the CRC to a record after the data.
    bool has_sizes = true;
    int64_t mtime = 0;
    /// With the file type; 0 when not made on Unix, and in local headers.
    uint32_t unix_mode = 0;
};

/// Looks at the local header that comes next, if one does, and says how long it is.
std::optional<std::pair<ZipMember, size_t>> peek_local_header(BufferedSource& zip);

/// `tail` holds the end of a zip, from offset `start`.
std::vector<ZipMember> read_central_directory(const File& tail, uint64_t start);

} // namespace rigup
