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
    /// A verb, for the message of a failure.
    std::string_view purpose = "install";
};

/// Fetches and consumes all at once, the biggest first. The first failure stops the rest.
void download_all(Http& http, std::vector<Download> downloads);

/// A place that may have copies of files.
struct Copies {
    std::function<std::string(const Download&)> url;
    Sender send;
    /// Told of each file of which no sound copy came.
    std::function<void(const Download&, const Error&)> on_failure;
};

/// The same from `copies`, which is asked once for each file. Returns the downloads of which no sound copy came.
std::vector<Download> download_copies(Http& http, std::vector<Download> downloads, const Copies& copies);

} // namespace rigup
