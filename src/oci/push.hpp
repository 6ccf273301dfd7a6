#pragma once

#include "oci/registry.hpp"

namespace rigup::oci {

/// A base's layer, which need not be in the cache until a registry lacks it.
struct Borrowed {
    const Reference* reference = nullptr;
    ImageSource* source = nullptr;
};

/// Tags move only after all that they name is there, so a push may be cut anywhere and run again.
/// `borrowed` is by digest. Returns the bytes of blobs that were uploaded.
uint64_t push(const Publication& publication, const Strings& tags, const std::map<std::string, Borrowed>& borrowed,
              const BlobCache& blobs, Registry& registry, Reporter& reporter);

} // namespace rigup::oci
