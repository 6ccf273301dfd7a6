#include "base/stanza.hpp"

#include <strings.h>

namespace rigup {

Stanza::Stanza(std::string_view text) {
    while (!text.empty()) {
        const auto [line, rest] = cut(text, "\n");
        text = rest;
        if ((line.starts_with(' ') || line.starts_with('\t')) && !fields_.empty()) {
            std::string_view& value = fields_.back().second;
            value = {value.begin(), line.end()};
        } else if (const size_t colon = line.find(':'); colon != std::string_view::npos && !line.starts_with('#')) {
            const size_t start = std::min(line.find_first_not_of(" \t", colon + 1), line.size());
            fields_.emplace_back(line.substr(0, colon), line.substr(start));
        }
    }
}

std::string_view Stanza::operator[](std::string_view name) const {
    for (const auto& [key, value] : fields_) {
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given
        if (key.size() == name.size() && strncasecmp(key.data(), name.data(), name.size()) == 0) {
            return trim(value);
        }
    }
    return {};
}

std::vector<std::string_view> split_stanzas(std::string_view text) {
    std::vector<std::string_view> stanzas;
    while (!text.empty()) {
        const auto [stanza, rest] = cut(text, "\n\n");
        if (!trim(stanza).empty()) {
            stanzas.push_back(trim(stanza, "\n"));
        }
        text = rest;
    }
    return stanzas;
}

} // namespace rigup
