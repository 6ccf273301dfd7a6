#pragma once

#include "base/version.hpp"
#include "lock/lock.hpp"

namespace rigup::conda {

/// One package file, as a channel's index describes it.
struct Record {
    Artifact artifact;
    /// Absent when the index has a version that conda can't parse; such a record matches nothing.
    std::optional<Version> version;
    std::string subdir;
    Strings track_features;
    Strings flags;
    /// From each extra's name to its dependencies.
    std::map<std::string, Strings> extra_depends;
    /// In seconds.
    uint64_t timestamp = 0;

    /// Set a field by its name in the index; unknown names are ignored.
    void set(std::string_view field, std::string_view text);
    void set(std::string_view field, uint64_t number);
    /// Where the items of a list go, or null for a list that does not matter.
    Strings* list(std::string_view field);
};

using Records = std::vector<Record>;

/// The file name for a key of an index's section, or nothing for a section of files that conda can't install.
/// Sections under `v3` are named after an extension, which their keys lack (CEP 48).
std::optional<std::string> file_name_in_section(std::string_view section, std::string_view key);

} // namespace rigup::conda
