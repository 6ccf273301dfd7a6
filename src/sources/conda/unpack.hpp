#pragma once

#include "base/package.hpp"
#include "lock/lock.hpp"

namespace rigup::conda {

/// Reads a .conda or a .tar.bz2 (CEP 34 and 35).
Package unpack(const Artifact& artifact, Source& archive, ContentSink& sink);

} // namespace rigup::conda
