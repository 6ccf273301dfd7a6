#include "sources/distro/spec.hpp"

#include <array>

namespace rigup::distro {

uint8_t take_comparison(std::string_view& rest) {
    uint8_t comparison = Relation::any;
    for (; rest.find_first_of("<=>") == 0; rest.remove_prefix(1)) {
        comparison |= rest.front() == '<' ? Relation::less : rest.front() == '>' ? Relation::greater : Relation::equal;
    }
    return comparison;
}

std::vector<Relation> readings_of(std::string_view spec, PackageFormat format) {
    const size_t end = std::min(spec.find_first_of(format == PackageFormat::deb ? " <=>(" : " <=>"), spec.size());
    const std::string name(spec.substr(0, end));
    std::string_view rest = trim(spec.substr(end), " ()");
    const uint8_t comparison = take_comparison(rest);
    const std::string version(trim(rest));
    if (name.empty() || spec.find_first_of("\t\r\n,") != std::string_view::npos || version.contains(' ') ||
        (comparison == Relation::any && !version.empty() && !is_digit(version.front())) ||
        (comparison != Relation::any && version.empty())) {
        throw Error("`{}` is not a request for one package", spec)
            .with_hint("write `name`, `name=1.2` or `name >= 1.2`, an item each");
    }
    if (!version.empty()) {
        return {{name, comparison == Relation::any ? uint8_t{Relation::equal} : comparison, version}};
    }
    std::vector<Relation> readings{{name}};
    for (size_t dash = name.size(); format == PackageFormat::rpm && dash-- > 1;) {
        if (name[dash - 1] == '-' && is_digit(name[dash])) {
            readings.push_back({name.substr(0, dash - 1), Relation::equal, name.substr(dash)});
        }
    }
    return readings;
}

bool version_fits(std::string_view pattern, std::string_view version) {
    if (version.contains(':') && !pattern.contains(':')) {
        version = cut(version, ":").second;
    }
    return std::ranges::any_of(std::array{"", "-*", ".*"}, [&](const char* ending) {
        return glob_matches(std::string(pattern) + ending, version);
    });
}

} // namespace rigup::distro
