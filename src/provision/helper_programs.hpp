#pragma once

#include "base/memo.hpp"
#include "provision/fetcher.hpp"
#include "sources/conda/channels.hpp"

namespace rigup {

/// Programs that rigup itself runs, installed from conda-forge into the cache. Safe from any thread.
class HelperPrograms : Immovable {
public:
    explicit HelperPrograms(Fetcher& fetcher) : fetcher_(fetcher), channels_(fetcher.documents()) {}

    /// A prefix that has the conda package.
    const fs::path& prefix_with(const std::string& spec);
    /// For sharing the indexes that were read.
    conda::Channels& channels() { return channels_; }

private:
    Fetcher& fetcher_;
    conda::Channels channels_;
    Memo<std::string, fs::path> prefixes_;
};

} // namespace rigup
