#pragma once

#include "base/package.hpp"
#include "lock/lock.hpp"

namespace rigup::deb {

/// The payload is anchored at the root, and the control files as metadata.
Package unpack(const Artifact& artifact, Source& archive, ContentSink& sink);

} // namespace rigup::deb
