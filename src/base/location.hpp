#pragma once

#include "base/path.hpp"

#include <string>

namespace rigup {

/// Where a file is, with no mirror's address and no credential.
struct Location {
    /// A name from the settings, such as `conda`, or an address from the recipe.
    std::string source;
    /// Under the source; empty when the source is the file itself.
    std::string path;

    Location operator/(std::string_view child) const { return {source, join_path(path, child)}; }
    std::string text() const { return join_path(source, path); }
    auto operator<=>(const Location&) const = default;
};

} // namespace rigup
