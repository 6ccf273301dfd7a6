#include "base/digest.hpp"
#include "base/error.hpp"
#include "sources/rpm/hash.hpp"
#include "sources/rpm/header.hpp"
#include "sources/rpm/rpm.hpp"

namespace rigup::rpm {
namespace {

/// One after the other, which gpgv takes as so many signatures of one file.
std::string signatures_in(const Header& header, std::initializer_list<Tag> tags) {
    std::string packets;
    for (const Tag tag : tags) {
        packets += header.binary(tag);
    }
    return packets;
}

/// By OpenPGP's numbers.
std::string payload_hash_name(const Header& header) {
    const uint64_t kind = header.number(Tag::payload_digest_kind);
    return kind == 9 ? "sha384" : kind == 10 ? "sha512" : "sha256";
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
        NamedHash hash(payload_hash_name(header));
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
