#pragma once

#include "base/file.hpp"
#include "base/text.hpp"

namespace rigup::host {

/// An item of `host.free-disk`.
struct Cleanup {
    enum class Also : uint8_t { nothing, packages, images };

    std::string name;
    /// Absolute. The last name of each may have a `*`.
    Strings patterns;
    Also also = Also::nothing;

    /// `item` is a name or a path; `tool_cache` is empty for the usual folder.
    /// Fails for an unknown name, and for a path that the system needs.
    static Cleanup parse(const std::string& item, const std::string& tool_cache);

    /// Where the patterns lead on this machine, in the system at `root`.
    std::vector<fs::path> paths(const fs::path& root) const;
};

/// Whether `large-packages` names the Debian package.
bool is_large_package(std::string_view name);

bool is_system_path(const fs::path& path);

} // namespace rigup::host
