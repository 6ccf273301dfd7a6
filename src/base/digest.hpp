#pragma once

#include "base/stream.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace rigup {

/// What locks pin and downloads are verified by.
class Sha256 {
public:
    Sha256();
    void update(std::string_view bytes);
    /// The digest, in hexadecimal.
    std::string finish();

private:
    std::unique_ptr<void, void (*)(void*)> state_;
};

/// CRC-64: notices damage and edits in files that came from a verified archive, at memory speed.
class Checksum {
public:
    void update(std::string_view bytes);
    uint64_t finish() const { return value_; }

private:
    uint64_t value_ = 0;
};

std::string sha256_of(std::string_view bytes);
std::string sha256_of(Source& source);
uint64_t checksum_of(std::string_view bytes);
uint64_t checksum_of(Source& source);
/// For dpkg, which knows files by it.
std::string md5_of(std::string_view bytes);
bool is_sha256(std::string_view text);

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
/// Padding is optional. Empty when malformed.
std::string from_base64(std::string_view text);
/// Converts between a hexadecimal digest and the unpadded, URL-safe base64 of wheels. Empty when malformed.
std::string hex_to_base64url(std::string_view hex);
std::string base64url_to_hex(std::string_view text);

} // namespace rigup
