#include "base/digest.hpp"
#include "base/error.hpp"
#include "sources/rpm/hash.hpp"
#include "sources/rpm/header.hpp"
#include "sources/rpm/rpm.hpp"

namespace rigup::rpm {
namespace {

/// What a payload's digest is, unless the header names a longer one.
constexpr uint64_t sha256_number = 8;

/// One after the other, which gpgv takes as so many signatures of one file.
std::string signatures_in(const Header& header, std::initializer_list<Tag> tags) {
    std::string packets;
    for (const Tag tag : tags) {
        packets += header.binary(tag);
    }
    return packets;
}

} // namespace

void verify_package(Source& archive, const distro::Keyring& keys, const fs::path& temporary) {
    BufferedSource input(archive);
    const auto [signatures, header] = read_headers(input);
    std::string of_header = signatures_in(signatures, {Tag::rsa_of_header, Tag::dsa_of_header});
    for (const auto& encoded : signatures.texts(Tag::openpgp_of_header)) {
        of_header += from_base64(replace_all(encoded, "\n", ""));
    }
    const std::string of_package = signatures_in(signatures, {Tag::rsa_of_package, Tag::dsa_of_package});
    const std::string payload_digest = header.text(Tag::payload_digest);

    const TemporaryDirectory folder(temporary);
    const fs::path signed_part = folder.path() / "signed";
    StagedFile staged(signed_part);
    staged.file().write(Header::magic);
    staged.file().write(header.bytes());
    if (!of_header.empty() && !payload_digest.empty()) {
        NamedHash hash(std::max(header.number(Tag::payload_digest_kind), sha256_number));
        pump(input, [&](std::string_view bytes) { hash.update(bytes); });
        staged.commit();
        keys.verify_detached(signed_part, of_header);
        if (hash.finish() != payload_digest) {
            throw Error("its payload is not the one that its signed header names");
        }
    } else if (!of_package.empty()) {
        pump(input, [&](std::string_view bytes) { staged.file().write(bytes); });
        staged.commit();
        keys.verify_detached(signed_part, of_package);
    } else {
        throw Error("{}", of_header.empty() ? "it has no signature" : "its signature does not cover its payload")
            .with_hint("write `unsigned: true` for its repository to do without");
    }
}

} // namespace rigup::rpm
