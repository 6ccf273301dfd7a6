#include "outputs/layers.hpp"

#include "base/parallel.hpp"
#include "base/record_file.hpp"
#include "base/tar_writer.hpp"
#include "tree/render.hpp"

#include <unordered_set>

namespace rigup {
namespace {

/// Each holds several frames in memory.
constexpr size_t most_layers_at_once = 4;

uint64_t size_of(const LayerNodes& nodes) {
    uint64_t size = 0;
    for (const Node* node : nodes) {
        size += node->entry != nullptr ? node->entry->content.size : node->text.size();
    }
    return size;
}

/// The store's content, checked on its way, so that no damage gets into an image.
void write_content(const Node& node, NodeReader& reader, const Placement& placement, Entry header, TarWriter& tar) {
    const Sink to_tar = [&](std::string_view bytes) { tar.write(bytes); };
    if (node.entry == nullptr || node.entry->content.blob == 0 || is_relocated(node)) {
        const std::string_view stored = reader.read(node);
        render(node, stored, placement, [&](std::string_view bytes) { header.content.size += bytes.size(); });
        tar.begin(header);
        render(node, stored, placement, to_tar);
        return;
    }
    header.content = node.entry->content;
    tar.begin(header);
    Checksum checksum;
    read_once(File::read_only(node.package->blob_path(header.content.blob)), [&](std::string_view bytes) {
        checksum.update(bytes);
        tar.write(bytes);
    });
    if (checksum.finish() != header.content.checksum) {
        throw DamagedPackage(*node.package);
    }
}

} // namespace

LayerWriter::LayerWriter(std::vector<Entry> way_to_prefix, Compression compression, const oci::BlobCache& blobs,
                         fs::path records)
    : way_to_prefix_(std::move(way_to_prefix)), compression_(compression), blobs_(blobs), records_(std::move(records)) {
    make_directories(records_);
}

std::string LayerWriter::key_of(const LayerNodes& nodes, const Placement& placement) const {
    Sha256 key;
    key.update(Compressor::settings(compression_));
    write_tar({}, placement, [&](std::string_view bytes) { key.update(bytes); });
    for (const Node* node : nodes) {
        // A checksum alone would let one package's file pass for another's.
        key.update(fmt::format("{}{}{:x} {}\n", node->path, '\0', fingerprint_of(*node, placement),
                               node->entry != nullptr ? node->package->artifact->sha256 : sha256_of(node->text)));
    }
    return key.finish();
}

void LayerWriter::write_tar(const LayerNodes& nodes, const Placement& placement, const Sink& sink) const {
    TarWriter tar(sink);
    for (const auto& folder : way_to_prefix_) {
        tar.begin(folder);
    }
    const std::string& prefix = way_to_prefix_.back().path;
    std::unordered_set<std::string_view> folders{""};
    const auto add_folder = [&](this const auto& self, std::string_view folder) -> void {
        if (folders.insert(folder).second) {
            self(parent_of(folder));
            tar.begin({.path = join_path(prefix, folder), .kind = EntryKind::directory, .mode = 0755});
        }
    };
    NodeReader reader;
    for (const Node* node : nodes) {
        if (("/" + node->path).contains("/.wh.")) {
            throw Error("{} can't be in an image, where such a name deletes a file", node->path);
        }
        add_folder(node->kind == EntryKind::directory ? node->path : parent_of(node->path));
        Entry header{.path = join_path(prefix, node->path), .kind = node->kind, .mtime = node->mtime};
        if (node->kind == EntryKind::symlink) {
            header.mode = 0777;
            header.link_target = node->text;
            tar.begin(header);
        } else if (node->kind == EntryKind::file) {
            // An image's user is often not its owner.
            header.mode = (node->mode & 0100U) != 0 ? 0755 : 0644;
            write_content(*node, reader, placement, std::move(header), tar);
        }
    }
    tar.finish();
}

oci::Layer LayerWriter::write(const LayerNodes& nodes, const Placement& placement) const {
    const fs::path record = records_ / key_of(nodes, placement);
    if (auto cached = load_record<oci::Layer>(record); cached && blobs_.has(cached->blob.digest)) {
        return std::move(*cached);
    }
    oci::BlobCache::Writer blob(blobs_, size_of(nodes) / 2);
    Compressor compressor(compression_, [&](std::string_view bytes) { blob.write(bytes); });
    Sha256 diff_id;
    write_tar(nodes, placement, [&](std::string_view bytes) {
        diff_id.update(bytes);
        compressor.write(bytes);
    });
    compressor.finish();
    oci::Layer layer{
        blob.commit(std::string(oci::layer_type) + (compression_ == Compression::zstd ? "+zstd" : "+gzip")),
        "sha256:" + diff_id.finish()};
    save_record(record, layer);
    return layer;
}

std::vector<oci::Layer> LayerWriter::write_all(const std::vector<LayerNodes>& layers, const Placement& placement,
                                               Reporter& reporter) const {
    std::vector<std::pair<uint64_t, size_t>> order;
    uint64_t total = 0;
    for (size_t i = 0; i < layers.size(); ++i) {
        total += order.emplace_back(size_of(layers[i]), i).first;
    }
    std::ranges::sort(order, std::greater());
    Progress progress(reporter, "Compressing", total);
    std::vector<oci::Layer> written(layers.size());
    const auto write_one = [&](size_t i) {
        const auto [size, position] = order[i];
        written[position] = write(layers[position], placement);
        progress.advance(size);
    };
    parallel_for(layers.size(), write_one, std::min(core_count(), most_layers_at_once));
    return written;
}

} // namespace rigup
