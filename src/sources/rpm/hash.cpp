#include "sources/rpm/hash.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

#include <array>

namespace rigup::rpm {

NamedHash::NamedHash(const std::string& name) : state_(EVP_MD_CTX_new()) {
    const EVP_MD* kind =
        name.starts_with("sha") ? EVP_get_digestbyname(name == "sha" ? "sha1" : name.c_str()) : nullptr;
    if (kind == nullptr || EVP_DigestInit(state_.get(), kind) != 1) {
        throw Error("a checksum of the kind `{}` can't vouch for a file", name);
    }
}

NamedHash::NamedHash(uint64_t number)
    : NamedHash(value_of({{"2", "sha1"}, {"8", "sha256"}, {"9", "sha384"}, {"10", "sha512"}, {"11", "sha224"}},
                         std::to_string(number))) {}

void NamedHash::update(std::string_view bytes) {
    EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
}

std::string NamedHash::finish() {
    std::array<char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    EVP_DigestFinal(state_.get(), reinterpret_cast<unsigned char*>(digest.data()), &size);
    return to_hex({digest.data(), size});
}

} // namespace rigup::rpm
