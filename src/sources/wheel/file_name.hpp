#pragma once

#include "base/platform.hpp"
#include "base/text.hpp"

namespace rigup::wheel {

/// What a wheel must suit.
struct Target {
    Platform platform;
    /// In full, such as 3.12.11.
    std::string python;
    bool is_free_threaded = false;
    /// The oldest glibc or macOS to run on; empty for Windows.
    std::string system_version;
};

/// The name of a wheel or an sdist.
struct FileName {
    /// Normalized.
    std::string project;
    std::string version;
    /// `python-abi-platform`; empty for an sdist.
    std::string tags;
    uint64_t build = 0;

    static std::optional<FileName> parse(std::string_view name);

    bool is_sdist() const { return tags.empty(); }
    /// Higher is better, by the order of pip's tags. Nothing for a wheel that does not suit, and for an sdist.
    std::optional<int64_t> fitness(const Target& target) const;
};

} // namespace rigup::wheel
