#pragma once

#include "base/package.hpp"
#include "base/reporter.hpp"
#include "lock/lock.hpp"

namespace rigup::wheel {

/// Reads a wheel. Its RECORD is left out: only the tree knows where the files end up.
Package unpack(const Artifact& artifact, Source& archive, ContentSink& sink, Reporter& reporter);

/// An sdist is kept as the one file that it is.
Package keep_sdist(const Artifact& artifact, Source& archive, ContentSink& sink);

/// What an sdist needs in order to be built (PEP 518).
Strings build_requirements(Source& sdist, bool is_zip);

} // namespace rigup::wheel
