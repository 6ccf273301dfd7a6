#include "net/apt_sources.hpp"

#include "base/path.hpp"
#include "base/stanza.hpp"

#include <array>

namespace rigup {
namespace {

std::vector<AptSource> parse_one_line_sources(std::string_view text) {
    std::vector<AptSource> sources;
    for (const auto& line : lines_of(text)) {
        std::string_view rest = trim(cut(line, "#").first);
        if (!consume(rest, "deb ") && !consume(rest, "deb\t")) {
            continue;
        }
        StringMap options;
        if (rest = trim(rest); consume(rest, "[")) {
            for (const auto& option : split(cut(rest, "]").first, whitespace)) {
                options.emplace(cut(option, "="));
            }
            rest = cut(rest, "]").second;
        }
        if (const Strings words = split(rest, whitespace); words.size() >= 2) {
            sources.push_back({.urls = {words[0]},
                               .suite = words[1],
                               .components = {words.begin() + 2, words.end()},
                               .architectures = split(options["arch"], ","),
                               .signed_by = options["signed-by"]});
        }
    }
    return sources;
}

} // namespace

std::vector<AptSource> parse_apt_sources(std::string_view file_name, std::string_view text) {
    if (!file_name.ends_with(".sources")) {
        return file_name.ends_with(".list") ? parse_one_line_sources(text) : std::vector<AptSource>();
    }
    std::string clean;
    for (const auto& line : lines_of(text)) {
        clean += line.starts_with('#') ? "" : trim(line).empty() ? "\n" : line + "\n";
    }
    std::vector<AptSource> sources;
    for (const auto paragraph : split_stanzas(clean)) {
        const Stanza entry(paragraph);
        const Strings urls = split(entry["URIs"], whitespace);
        if (urls.empty() || lowercase(entry["Enabled"]) == "no" ||
            !std::ranges::contains(split(entry["Types"], whitespace), "deb")) {
            continue;
        }
        for (auto& suite : split(entry["Suites"], whitespace)) {
            sources.push_back({.urls = urls,
                               .suite = std::move(suite),
                               .components = split(entry["Components"], whitespace),
                               .architectures = split(entry["Architectures"], whitespace),
                               .signed_by = std::string(entry["Signed-By"])});
        }
    }
    return sources;
}

std::string distribution_source_of(std::string_view file_name, std::string_view url) {
    constexpr std::array own_files{"sources.list", "debian.sources", "ubuntu.sources"};
    constexpr std::array archives{"debian", "debian-security", "ubuntu", "ubuntu-ports"};
    const std::string_view folder = cut(cut(trim(url, "/"), "://").second, "/").second;
    const bool is_own = std::ranges::contains(own_files, name_of(file_name)) && std::ranges::contains(archives, folder);
    return is_own && url.starts_with("http") ? std::string(folder) : "";
}

} // namespace rigup
