#pragma once

#include "base/stream.hpp"

#include <openssl/evp.h>

namespace rigup::rpm {

/// SHA-1 or one of the SHA-2 family, as a repository or a package chooses.
class NamedHash {
public:
    explicit NamedHash(const std::string& name);
    /// By OpenPGP's number for it, as headers have.
    explicit NamedHash(uint64_t number);

    void update(std::string_view bytes);
    /// In hexadecimal.
    std::string finish();

private:
    Handle<EVP_MD_CTX, EVP_MD_CTX_free> state_;
};

} // namespace rigup::rpm
