#include "import/partial.hpp"

#include "base/url.hpp"

namespace rigup::importing {
namespace {

constexpr char mark_start = '\x01';
constexpr char mark_end = '\x02';

/// Calls `replace` with the source of each mark.
std::string replace_marks(std::string_view text, const std::function<std::string(const std::string&)>& replace) {
    std::string result;
    while (text.contains(mark_start)) {
        const auto [before, inside] = cut(text, {&mark_start, 1});
        const auto [letters, after] = cut(inside, {&mark_end, 1});
        std::string source;
        for (size_t at = 0; at + 1 < letters.size(); at += 2) {
            source += static_cast<char>((((letters[at] - 'a') & 15) << 4) | ((letters[at + 1] - 'a') & 15));
        }
        result.append(before).append(replace(source.empty() ? "a control character" : source));
        text = after;
    }
    return result.append(text);
}

} // namespace

std::string unknown(std::string_view source) {
    std::string mark(1, mark_start);
    for (const char c : source.substr(0, 1024)) {
        mark += static_cast<char>('a' + (static_cast<unsigned char>(c) >> 4));
        mark += static_cast<char>('a' + (c & 15));
    }
    return mark + mark_end;
}

bool is_known(std::string_view text) {
    return !text.contains(mark_start);
}

std::string source_of(std::string_view text) {
    std::string first;
    replace_marks(text, [&](const std::string& source) { return first.empty() ? first = source : ""; });
    return first;
}

std::string fill_unknowns(std::string_view text, const StringMap& values) {
    return replace_marks(
        text, [&](const std::string& source) { return values.contains(source) ? values.at(source) : unknown(source); });
}

bool is_secret_name(std::string_view name) {
    return std::ranges::any_of(split(lowercase(name), "_-. "), [](const std::string& word) {
        return is_among(word, "*token *secret secrets *password *passwd pass pwd passphrase key apikey pat auth "
                              "authorization credential credentials webhook dsn cookie");
    });
}

std::string without_logins(std::string_view text) {
    std::string result;
    for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
        const size_t end = std::min(text.find_first_of(" \t\n\"'", at), text.size());
        std::string_view url = text.substr(at + 3, end - at - 3);
        // A password may hold a slash or a question mark, which ends the host for a URL parser.
        if (const size_t login = url.rfind('@'); login != std::string_view::npos && cut(url, "/").first.contains(':')) {
            const std::string_view port = cut(cut(url, "/").first, ":").second;
            url.remove_prefix(parse_count(port) ? 0 : login + 1);
        }
        result.append(text.substr(0, at)).append(without_credentials("://" + std::string(cut(url, "?").first)));
        text.remove_prefix(end);
    }
    return result.append(text);
}

bool has_credentials(std::string_view text) {
    return without_logins(text) != text || std::ranges::any_of(split(text, " \t\n\"'"), [](const std::string& word) {
               const auto [name, value] = cut(word, "=");
               const bool is_named = is_secret_name(name) && (!value.empty() || name.starts_with("--"));
               return is_named || lowercase(word) == "bearer" ||
                      (word.size() > 19 &&
                       is_among(word, "*ghp_* *gho_* *ghs_* *github_pat_* *glpat-* *pypi-Ag* AKIA*"));
           });
}

std::string printable(std::string_view text) {
    std::string shown;
    for (const auto& word : split(without_logins(replace_marks(text, [](auto&) { return "..."; })), whitespace)) {
        shown += (shown.empty() ? "" : " ") + (has_credentials(word) ? "..." : word);
    }
    std::erase_if(shown, [](char c) { return (c >= 0 && c < ' ') || c == '\x7f'; });
    constexpr size_t longest = 200;
    return shown.size() > longest ? shown.substr(0, std::min(shown.rfind(' ', longest), longest)) + " ..." : shown;
}

bool is_among(std::string_view word, std::string_view patterns) {
    while (!patterns.empty()) {
        const auto [pattern, rest] = cut(patterns, " ");
        if (pattern.contains('*') ? glob_matches(pattern, word) : pattern == word) {
            return true;
        }
        patterns = rest;
    }
    return false;
}

std::string leading_version(std::string_view text) {
    return std::string(trim(text.substr(0, text.find_first_not_of("0123456789.")), "."));
}

} // namespace rigup::importing
