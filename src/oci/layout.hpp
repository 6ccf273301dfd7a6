#pragma once

#include "oci/blob_cache.hpp"
#include "oci/reference.hpp"

namespace rigup::oci {

/// An OCI layout, as a folder or as a tar.
std::unique_ptr<ImageSource> open_layout(const Reference& reference);

/// Fails unless `folder` is absent, empty or a layout.
void require_layout_or_nothing(const fs::path& folder);

/// Adds to the layout, whose other tags stay. Its index changes last, in one step.
void write_layout(const Publication& publication, const Strings& tags, const BlobCache& blobs, const fs::path& folder);

/// A tar that is both a layout and what `docker load` reads. `names` are `NAME:TAG`.
void write_archive(const Publication& publication, const Strings& names, const BlobCache& blobs, const fs::path& file);

} // namespace rigup::oci
