#pragma once

#include "base/compressor.hpp"
#include "oci/assemble.hpp"
#include "provision/fetcher.hpp"
#include "rootfs/base_image.hpp"

#include <future>

namespace rigup {

struct RootOptions {
    bool run_scripts = true;
    Compression compression = Compression::zstd;
    std::function<fs::path()> find_bubblewrap;
    /// Becomes the removal of the scratch root, which the caller need not wait for before it goes on.
    std::future<void>& tidying;
};

/// The layers that put a toolchain's debs or rpms on its base, which may be null. Cached.
std::vector<oci::Layer> root_layers(const Toolchain& toolchain, BaseImage* base, const RootOptions& options,
                                    Fetcher& fetcher);

} // namespace rigup
