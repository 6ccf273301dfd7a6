#pragma once

#include "base/package.hpp"

namespace rigup {

/// Stores the files of a zip while it arrives, and returns the entries of its central directory.
/// Files of up to `hash_limit` bytes get their SHA-256.
///
/// libarchive can't serve here: as a stream it loses the modes, and it inflates on one core at half the speed.
std::vector<Entry> unpack_zip(Source& zip, ContentSink& sink, uint64_t hash_limit);

} // namespace rigup
