#pragma once

#include "base/version_spec.hpp"
#include "sources/conda/record.hpp"

namespace rigup::conda {

/// A query for packages (CEP 29): `[channel[/subdir]::]name [version [build]][[key=value, ...]]`.
struct MatchSpec {
    explicit MatchSpec(std::string_view text);

    std::string channel;
    std::string subdir;
    std::string name;
    VersionSpec version;
    std::string build = "*";
    VersionSpec build_number;
    /// md5, sha256, fn and license.
    StringMap exact_fields;
    Strings flags;
    Strings extras;
    /// The dependency counts only while this holds (CEP 43).
    std::string condition;

    /// Looks at all but the channel, the extras and the condition.
    bool matches(const Record& record) const;
    /// `name version build`, which is all that libsolv reads.
    std::string simple_form() const;
    bool is_simple() const;
    /// Whether it names one version or series, such as 12.9.86 or 12.9.*, and no range.
    bool pins_a_version() const;
};

/// Evaluates the `when` of a dependency: specs joined by `and`, `or` and parentheses.
bool condition_holds(std::string_view condition, const std::function<bool(const MatchSpec&)>& is_installed);

} // namespace rigup::conda
