#include "sources/conda/record.hpp"

#include <fmt/format.h>

namespace rigup::conda {

void Record::set(std::string_view field, std::string_view text) {
    if (field == "name") {
        artifact.name = text;
    } else if (field == "version") {
        artifact.version = text;
        version = Version::try_parse(text);
    } else if (field == "build") {
        artifact.build = text;
    } else if (field == "sha256") {
        artifact.sha256 = lowercase(text);
    } else if (field == "md5") {
        artifact.md5 = text;
    } else if (field == "license") {
        artifact.license = text;
    } else if (field == "noarch") {
        artifact.noarch = text;
    } else if (field == "python_site_packages_path") {
        artifact.site_packages = text;
    } else if (field == "track_features") {
        track_features = split(text, " ,");
    }
}

void Record::set(std::string_view field, uint64_t number) {
    // Seconds would pass this only after the year 9999.
    constexpr uint64_t first_in_milliseconds = 253'402'300'800;
    if (field == "size") {
        artifact.size = number;
    } else if (field == "build_number") {
        artifact.build_number = number;
    } else if (field == "timestamp") {
        timestamp = number >= first_in_milliseconds ? number / 1000 : number;
    }
}

Strings* Record::list(std::string_view field) {
    return field == "depends"          ? &artifact.depends
           : field == "constrains"     ? &artifact.constrains
           : field == "track_features" ? &track_features
           : field == "flags"          ? &flags
                                       : nullptr;
}

std::optional<std::string> file_name_in_section(std::string_view section, std::string_view key) {
    if (section == "packages" || section == "packages.conda") {
        return std::string(key);
    }
    if (section == "conda" || section == "tar.bz2") {
        return fmt::format("{}.{}", key, section);
    }
    return std::nullopt;
}

} // namespace rigup::conda
