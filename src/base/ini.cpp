#include "base/ini.hpp"

namespace rigup {

std::map<std::string, StringMap> parse_ini(std::string_view file) {
    std::map<std::string, StringMap> sections;
    std::string section;
    for (const auto& raw : lines_of(file)) {
        const auto line = trim(raw);
        if (line.starts_with('[')) {
            section = trim(line, "[] ");
        } else if (const size_t at = line.find_first_of("=:");
                   at != std::string_view::npos && line.find_first_of("#;") != 0) {
            sections[section][std::string(trim(line.substr(0, at)))] = trim(line.substr(at + 1));
        }
    }
    return sections;
}

} // namespace rigup
