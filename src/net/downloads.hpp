#pragma once

#include "net/http.hpp"

namespace rigup {

struct Download {
    std::string name;
    /// Where the file is. Each further attempt, from 1, starts with the next mirror.
    std::function<Strings(size_t attempt)> urls;
    uint64_t size = 0;
    std::string sha256;
    /// Reads the file as it arrives. The stream fails at its end if the hash is wrong, so nothing may be made
    /// visible before the end is reached. After such a failure this is called again with another copy.
    std::function<void(Source&)> consume;
};

/// Fetches and consumes all at once, the biggest first. The first failure stops the rest.
void download_all(Http& http, std::vector<Download> downloads);

} // namespace rigup
