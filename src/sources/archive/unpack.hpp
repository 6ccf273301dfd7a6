#pragma once

#include "base/package.hpp"
#include "lock/lock.hpp"

namespace rigup::archives {

/// Reads a tarball or a zip, told apart by content. Anything else is one executable entry with an empty path.
Package unpack(const Artifact& artifact, Source& archive, ContentSink& sink);

} // namespace rigup::archives
