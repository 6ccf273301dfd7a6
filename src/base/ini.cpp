#include "base/ini.hpp"

namespace rigup {

std::map<std::string, StringMap> parse_ini(std::string_view file) {
    std::map<std::string, StringMap> sections;
    std::string section;
    for (const auto& raw : lines_of(file)) {
        const auto line = trim(raw);
        if (line.starts_with('[')) {
            section = trim(line, "[] ");
        } else if (line.contains('=') && !line.starts_with('#') && !line.starts_with(';')) {
            const auto [key, value] = cut(line, "=");
            sections[section][std::string(trim(key))] = trim(value);
        }
    }
    return sections;
}

} // namespace rigup
