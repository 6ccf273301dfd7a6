#pragma once

#include "import/setup.hpp"

namespace rigup::importing {

/// The shape of a short recipe that gives each of some rows its set-up.
struct Outline {
    /// For some matrix keys, the values that are meant. `platform` is a key too.
    using Condition = std::map<std::string, Strings>;
    struct Entry {
        Setup::Name name;
        /// May have `${{ matrix.KEY }}`.
        std::string value;
        Origin origin;
    };

    /// The keys that matter, with their values in written order. The first is `platform`.
    std::vector<std::pair<std::string, Strings>> axes;
    /// The variants are `include` if that has any, and else all combinations but those in `exclude`.
    std::vector<StringMap> include;
    std::vector<StringMap> exclude;
    std::vector<Entry> common;
    std::vector<std::pair<Condition, std::vector<Entry>>> when;
};

Outline outline_of(const std::vector<Row>& rows);

/// In outline_matrix.cpp. Sets `axes`, `include` and `exclude` to give exactly `variants`.
void outline_matrix(Outline& outline, const Strings& keys, const std::vector<StringMap>& variants);

} // namespace rigup::importing
