#include "base/digest.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <array>

// The one-purpose SHA-256 calls need no provider lookup, which takes longer than a whole `rigup run`.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <isa-l/crc64.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

namespace rigup {
namespace {

unsigned char* as_unsigned(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

} // namespace

Sha256::Sha256() : state_(new SHA256_CTX, [](void* state) { delete static_cast<SHA256_CTX*>(state); }) {
    SHA256_Init(static_cast<SHA256_CTX*>(state_.get()));
}

void Sha256::update(std::string_view bytes) {
    SHA256_Update(static_cast<SHA256_CTX*>(state_.get()), bytes.data(), bytes.size());
}

std::string Sha256::finish() {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256_Final(as_unsigned(digest), static_cast<SHA256_CTX*>(state_.get()));
    return to_hex(digest);
}

void Checksum::update(std::string_view bytes) {
    value_ = crc64_ecma_refl(value_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string sha256_of(std::string_view bytes) {
    Sha256 hash;
    hash.update(bytes);
    return hash.finish();
}

std::string sha256_of(Source& source) {
    Sha256 hash;
    pump(source, [&](std::string_view bytes) { hash.update(bytes); });
    return hash.finish();
}

uint64_t checksum_of(std::string_view bytes) {
    Checksum checksum;
    checksum.update(bytes);
    return checksum.finish();
}

uint64_t checksum_of(Source& source) {
    Checksum checksum;
    pump(source, [&](std::string_view bytes) { checksum.update(bytes); });
    return checksum.finish();
}

std::string md5_of(std::string_view bytes) {
    std::array<char, EVP_MAX_MD_SIZE> digest{};
    size_t size = 0;
    if (EVP_Q_digest(nullptr, "MD5", "-fips", bytes.data(), bytes.size(),
                     reinterpret_cast<unsigned char*>(digest.data()), &size) != 1) {
        throw Error("OpenSSL has no MD5");
    }
    return to_hex({digest.data(), size});
}

bool is_sha256(std::string_view text) {
    return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string hex;
    hex.reserve(bytes.size() * 2);
    for (const char c : bytes) {
        hex += digits[static_cast<unsigned char>(c) >> 4U];
        hex += digits[static_cast<unsigned char>(c) & 15U];
    }
    return hex;
}

std::string to_base64(std::string_view bytes) {
    std::string text((bytes.size() * 2) + 4, '\0');
    text.resize(EVP_EncodeBlock(as_unsigned(text), reinterpret_cast<const unsigned char*>(bytes.data()),
                                static_cast<int>(bytes.size())));
    return text;
}

std::string from_base64(std::string_view text) {
    std::string padded(trim(text, "="));
    const size_t size = padded.size() * 3 / 4;
    padded.resize((padded.size() + 3) / 4 * 4, '=');
    std::string bytes(padded.size(), '\0');
    bytes.resize(EVP_DecodeBlock(as_unsigned(bytes), as_unsigned(padded), static_cast<int>(padded.size())) < 0 ? 0
                                                                                                               : size);
    return bytes;
}

std::string hex_to_base64url(std::string_view hex) {
    std::string bytes(hex.size() / 2, '\0');
    if (OPENSSL_hexstr2buf_ex(as_unsigned(bytes), bytes.size(), nullptr, std::string(hex).c_str(), '\0') != 1) {
        return "";
    }
    return replace_all(replace_all(trim(to_base64(bytes), "="), "+", "-"), "/", "_");
}

std::string base64url_to_hex(std::string_view text) {
    return to_hex(from_base64(replace_all(replace_all(text, "-", "+"), "_", "/")));
}

} // namespace rigup
