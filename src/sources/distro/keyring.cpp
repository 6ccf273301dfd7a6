#include "sources/distro/keyring.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/process.hpp"

namespace rigup::distro {
namespace {

/// gpgv reads only binary keyrings.
std::string without_armour(const std::string& key) {
    constexpr std::string_view begin = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
    if (!key.contains(begin)) {
        // Every packet starts with this bit, which no text does.
        if (!key.empty() && (static_cast<unsigned char>(key.front()) & 0x80U) == 0) {
            throw Error("a key file holds no OpenPGP public key").with_hint("export one with `gpg --export --armor`");
        }
        return key;
    }
    std::string packets;
    for (std::string_view rest = cut(key, begin).second; !rest.empty(); rest = cut(rest, begin).second) {
        std::string encoded;
        for (const auto& line : split(cut(rest, "-----END").first, "\r\n")) {
            const bool is_checksum = line.size() == 5 && line.starts_with('=');
            encoded += line.contains(':') || line == "." || is_checksum ? "" : line;
        }
        packets += from_base64(encoded);
    }
    return packets;
}

Error refusal(const std::string& status) {
    const auto key_after = [&](std::string_view word) {
        return cut(cut(cut(status, word).second, "\n").first, " ").first;
    };
    if (status.contains("[GNUPG:] BADSIG ")) {
        return Error("its signature is bad: the content is not what the key {} signed", key_after("BADSIG "));
    }
    if (status.contains("[GNUPG:] EXPKEYSIG ")) {
        return Error("its signature is by the key {}, which has expired", key_after("EXPKEYSIG "));
    }
    if (status.contains("[GNUPG:] REVKEYSIG ")) {
        return Error("its signature is by the key {}, which was revoked", key_after("REVKEYSIG "));
    }
    if (status.contains("[GNUPG:] NO_PUBKEY ")) {
        return Error("its signature is by the key {}, which is not among the repository's keys",
                     key_after("NO_PUBKEY "))
            .with_hint("name the right one as the repository's `key`");
    }
    return Error("it has no valid signature");
}

} // namespace

Keyring::Keyring(const Strings& keys, Gpgv gpgv) : gpgv_(std::move(gpgv)) {
    for (const auto& key : keys) {
        packets_ += without_armour(key);
    }
}

std::string Keyring::verify(std::string_view signature, const Strings& arguments) const {
    if (empty()) {
        throw Error("there is no key to check its signature with")
            .with_hint("name one as the repository's `key`, or write `unsigned: true` to do without");
    }
    const TemporaryDirectory home(gpgv_.temporary);
    write_file(home.path() / "keys.gpg", packets_);
    write_file(home.path() / "signature", signature);
    // Its messages quote the signer's text, so the status has a file of its own.
    Command command{{gpgv_.program(), "--homedir", home.path(), "--keyring", home.path() / "keys.gpg", "--weak-digest",
                     "MD5", "--log-file", "/dev/null", "--status-fd", "2"},
                    {},
                    home.path()};
    command.arguments.append_range(arguments);
    const Outcome outcome = run_command(command);
    // The exit status also counts the signatures of keys that are not ours.
    const std::string status = "\n" + outcome.errors;
    if (!status.contains("\n[GNUPG:] GOODSIG ") || status.contains("\n[GNUPG:] BADSIG ") ||
        status.contains("\n[GNUPG:] ERROR proc_pkt")) {
        throw refusal(status);
    }
    return outcome.output;
}

std::string Keyring::verify_clear_signed(std::string_view document) const {
    return verify(document, {"--output", "-", "signature"});
}

void Keyring::verify_detached(const fs::path& file, std::string_view signature) const {
    verify(signature, {"signature", fs::absolute(file)});
}

} // namespace rigup::distro
