#pragma once

#include "base/memo.hpp"
#include "provision/fetcher.hpp"
#include "sources/conda/channels.hpp"

namespace rigup {

/// The packages of a helper program that a locked toolchain needs; empty for the others, which only locking needs.
/// Their hashes are compiled in, so that they can come from a remote cache or a bundle and be checked like the rest.
Artifacts pinned_helper(std::string_view spec, const Platform& platform);

/// Programs that rigup itself runs, installed from conda-forge into the cache. Safe from any thread.
class HelperPrograms : Immovable {
public:
    explicit HelperPrograms(Fetcher& fetcher) : fetcher_(fetcher), channels_(fetcher.documents()) {}

    /// A prefix that has the conda package.
    const fs::path& prefix_with(const std::string& spec);
    /// For sharing the indexes that were read.
    conda::Channels& channels() { return channels_; }

private:
    fs::path install_in(const fs::path& folder, const Toolchain& toolchain);
    Toolchain resolve_once(const std::string& spec, const fs::path& lock_file);

    Fetcher& fetcher_;
    conda::Channels channels_;
    Memo<std::string, fs::path> prefixes_;
};

} // namespace rigup
