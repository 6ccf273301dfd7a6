#pragma once

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

// A bundle is a tar, described in docs/fleets.md. Its index decides the place and value of every byte that is not
// a member's content, so a reader can check the whole file. Users keep bundles: version 1 never changes.

namespace rigup::fleet {

struct BundleMember {
    std::string sha256;
    uint64_t size = 0;
    std::string name;
    /// Of its content in the bundle.
    uint64_t offset = 0;
};

struct BundleIndex {
    /// What it was made for, as people would say it.
    Strings targets;
    BundleMember lock;
    std::vector<BundleMember> blobs;

    std::string text() const;
};

/// Where everything is in a bundle.
struct BundleLayout {
    /// From the text of an index.
    explicit BundleLayout(const std::string& text);
    /// Reads the index of a bundle, and checks everything but the content of the lock and the blobs.
    static BundleLayout read(const File& bundle);

    BundleIndex index;
    /// By offset, all that lies around that content.
    std::map<uint64_t, std::string> framing;
    uint64_t size = 0;
};

/// The error for a bundle whose bytes are not those that were written.
Error damaged_bundle(std::string_view how);

} // namespace rigup::fleet
