#pragma once

#include "base/file_lock.hpp"

namespace rigup {

/// The layout of the cache folder. What is under `v1` can always be fetched again.
struct Cache {
    fs::path root;

    fs::path packages() const { return root / "v1/packages"; }
    fs::path indexes() const { return root / "v1/indexes"; }
    fs::path temporary() const { return root / "v1/tmp"; }
    /// Prefixes of helper programs.
    fs::path tools() const { return root / "v1/tools"; }
    /// Layers and documents of images, by digest.
    fs::path blobs() const { return root / "v1/blobs"; }
    /// Which blob each list of entries became, and images' activations.
    fs::path layers() const { return root / "v1/layers"; }
    /// Bases, listed and unpacked.
    fs::path roots() const { return root / "v1/roots"; }
    /// Wheels that were built from sdists.
    fs::path built() const { return root / "v1/built"; }
    /// A symlink to each prefix that was installed from this cache.
    fs::path users() const { return root / "v1/users"; }
    /// Prefixes for which no folder was named.
    fs::path prefixes() const { return root / "prefixes"; }
    /// Which bundle was last found sound.
    fs::path sound_bundle() const { return root / "v1/bundle"; }
    /// Commands that read or add to the cache share this lock. What they do not pin goes only while it is free.
    fs::path use_lock() const { return root / "v1/use.lock"; }

    /// Creates the cache. Fails when it is another user's.
    void prepare() const;
    FileLock lock(FileLock::Mode mode, Reporter& reporter) const;
    void note_user(const fs::path& prefix) const;
};

} // namespace rigup
