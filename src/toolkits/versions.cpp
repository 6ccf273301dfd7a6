#include "toolkits/versions.hpp"

#include "base/version_spec.hpp"

namespace rigup {

std::string version_range(const Written& value) {
    if (!value || value.text == "latest") {
        return "*";
    }
    if (is_letter(value.text.front())) {
        throw value.origin.error("`{}` takes a version or a range of versions, and not `{}`", value.key, value.text);
    }
    const std::string text = value.text.ends_with(".x") ? value.text.substr(0, value.text.size() - 2) : value.text;
    const bool is_plain = text.find_first_of("<>=!~*|") == std::string::npos;
    if (is_plain && text.contains(',')) {
        throw value.origin.error("`{}` takes one version, with dots, and not `{}`", value.key, value.text);
    }
    return at_origin(value.origin, [&] { return VersionSpec(is_plain ? text + ".*" : text).text(); });
}

} // namespace rigup
