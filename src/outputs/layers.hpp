#pragma once

#include "base/compressor.hpp"
#include "base/reporter.hpp"
#include "oci/assemble.hpp"
#include "outputs/layer_plan.hpp"
#include "rootfs/root_index.hpp"

namespace rigup {

/// Writes layers straight from the store, and remembers each by its list of entries. Safe from any thread.
class LayerWriter {
public:
    /// `way_to_prefix` are the folders from the root down to the prefix, which every layer starts with.
    LayerWriter(std::vector<Entry> way_to_prefix, Compression compression, const oci::BlobCache& blobs,
                fs::path records);

    /// For changes to a root, whose modes and owners are those in `root`.
    LayerWriter(const RootIndex& root, Compression compression, const oci::BlobCache& blobs, fs::path records);

    oci::Layer write(const LayerNodes& nodes, const Placement& placement) const;
    /// Several at once, the biggest first.
    std::vector<oci::Layer> write_all(const std::vector<LayerNodes>& layers, const Placement& placement,
                                      Reporter& reporter) const;

private:
    Entry header_for(const std::string& path, EntryKind kind, uint32_t mode) const;
    /// Gives the node too for a file whose content follows.
    void for_each_header(const LayerNodes& nodes, const std::function<void(Entry, const Node*)>& visit) const;
    std::string key_of(const LayerNodes& nodes, const Placement& placement) const;
    void write_tar(const LayerNodes& nodes, const Placement& placement, const Sink& sink) const;

    std::vector<Entry> way_to_prefix_;
    const RootIndex* root_ = nullptr;
    Compression compression_;
    const oci::BlobCache& blobs_;
    fs::path records_;
};

} // namespace rigup
