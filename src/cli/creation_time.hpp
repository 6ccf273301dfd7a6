#pragma once

#include "base/error.hpp"
#include "base/machine.hpp"

namespace rigup::cli {

/// The time that images and bills of materials carry, in seconds since 1970: never the clock's, so that they repeat.
inline int64_t creation_time(const Variables& variables) {
    // The last second of the year 9999.
    constexpr uint64_t latest_time = 253'402'300'799;
    const std::string epoch = value_of(variables, "SOURCE_DATE_EPOCH");
    const auto created = parse_count(epoch.empty() ? "0" : epoch);
    if (!created || *created > latest_time) {
        throw Error("SOURCE_DATE_EPOCH must be a number of seconds since 1970, and is `{}`", epoch);
    }
    return static_cast<int64_t>(*created);
}

} // namespace rigup::cli
