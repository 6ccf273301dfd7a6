#include "base/url.hpp"

#include "base/path.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

#include <charconv>

namespace rigup {
namespace {

struct UrlParts {
    explicit UrlParts(std::string_view url) {
        std::tie(scheme, rest) = cut(url, "://");
        host = rest.substr(0, rest.find_first_of("/?#"));
        rest.remove_prefix(host.size());
        if (const size_t at = host.rfind('@'); at != std::string_view::npos) {
            user_info = host.substr(0, at);
            host.remove_prefix(at + 1);
        }
    }
    std::string_view scheme;
    std::string_view user_info;
    std::string_view host;
    std::string_view rest;
};

} // namespace

bool is_url(std::string_view text) {
    return text.contains("://") &&
           std::ranges::all_of(cut(text, "://").first, [](char c) { return is_word_character(c) || c == '+'; });
}

std::string origin_of(std::string_view url) {
    const UrlParts parts(url);
    return lowercase(fmt::format("{}://{}", parts.scheme, parts.host));
}

std::string_view user_info_of(std::string_view url) {
    return UrlParts(url).user_info;
}

std::string without_credentials(std::string_view url) {
    if (!url.contains("://")) {
        return std::string(url);
    }
    UrlParts parts(url);
    if (!parts.host.empty() && parts.rest.find('/', 3) != std::string_view::npos && consume(parts.rest, "/t/")) {
        parts.rest.remove_prefix(cut(parts.rest, "/").first.size());
    }
    return fmt::format("{}://{}{}", parts.scheme, parts.host, parts.rest);
}

std::string_view without_query(std::string_view url) {
    return url.substr(0, url.find_first_of("?#"));
}

bool is_loopback(std::string_view url) {
    const std::string host = lowercase(UrlParts(url).host);
    const std::string_view name = cut(host, ":").first;
    return name == "localhost" || host.starts_with("[::1]") ||
           (name.starts_with("127.") && name.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::string percent_decode(std::string_view text) {
    std::string decoded;
    for (size_t at = 0; at < text.size(); ++at) {
        unsigned char byte = 0;
        const auto digits = text.substr(at + 1, 2);
        if (text[at] == '%' && digits.size() == 2 &&
            std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
            decoded += static_cast<char>(byte);
            at += 2;
        } else {
            decoded += text[at];
        }
    }
    return decoded;
}

std::string file_name_of(std::string_view url) {
    return percent_decode(name_of(without_query(url)));
}

std::string percent_encode(std::string_view text) {
    std::string encoded;
    for (const char c : text) {
        if (is_word_character(c) || std::string_view("/.-~").contains(c)) {
            encoded += c;
        } else {
            encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return encoded;
}

std::string file_url(std::string_view absolute_path) {
    return "file://" + percent_encode(absolute_path);
}

} // namespace rigup
