#pragma once

#include "base/stream.hpp"
#include "base/text.hpp"

#include <tuple>

namespace rigup::conda {

/// Where each package's records lie in a repodata.json, so that only the wanted ones need parsing.
struct RepodataOutline {
    /// Adjacent members of one section: with braces around them, a JSON object.
    struct Run {
        std::string section;
        uint64_t offset = 0;
        uint64_t size = 0;

        auto fields(this auto& self) { return std::tie(self.section, self.offset, self.size); }
    };

    std::map<std::string, std::vector<Run>, std::less<>> runs;
    /// The JSON text of `info`.
    std::string info = "{}";

    auto fields(this auto& self) { return std::tie(self.runs, self.info); }
};

/// Reads the stream once, in constant memory: JSON parsers want a whole document, and indexes reach 500 MB.
RepodataOutline outline_repodata(Source& json);

} // namespace rigup::conda
