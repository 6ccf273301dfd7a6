#pragma once

#include "base/version.hpp"

namespace rigup {

/// A set of versions in conda's notation (CEP 29): `1.2.*`, `>=1.2,<2|3.0`, `~=1.4`, `!=1.5`.
class VersionSpec {
public:
    /// Matches every version.
    VersionSpec() = default;
    explicit VersionSpec(std::string_view text);

    /// `spelling` is the version as it was written, which patterns such as `*.1.*` are matched against.
    bool matches(const Version& version, std::string_view spelling) const;
    bool matches(std::string_view version) const { return matches(Version(version), version); }

    /// The spec with no spaces; `*` for every version.
    const std::string& text() const { return text_; }

private:
    enum class Test : uint8_t {
        all_of,
        any_of,
        equal,
        unequal,
        less,
        at_most,
        greater,
        at_least,
        prefix,
        not_prefix,
        compatible,
        glob
    };
    struct Term {
        Test test = Test::all_of;
        std::optional<Version> version;
        std::string pattern;
        std::vector<Term> terms;

        bool matches(const Version& candidate, std::string_view spelling) const;
    };

    static Term parse_group(std::string_view& rest, Test test, int depth);
    static Term parse_comparison(std::string_view text);

    std::string text_ = "*";
    Term root_;
};

} // namespace rigup
