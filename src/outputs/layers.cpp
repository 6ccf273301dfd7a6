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

LayerWriter::LayerWriter(const RootIndex& root, Compression compression, const oci::BlobCache& blobs, fs::path records)
    : LayerWriter(std::vector<Entry>(), compression, blobs, std::move(records)) {
    root_ = &root;
}

Entry LayerWriter::header_for(const std::string& path, EntryKind kind, uint32_t mode) const {
    if (root_ == nullptr) {
        // An image's user is often not its owner.
        return {.path = join_path(way_to_prefix_.back().path, path),
                .kind = kind,
                .mode = (mode & 0100U) != 0 ? 0755U : 0644U};
    }
    const Entry& known = root_->items.at(path).entry;
    return {.path = path, .kind = kind, .mode = known.mode, .uid = known.uid, .gid = known.gid, .xattrs = known.xattrs};
}

void LayerWriter::for_each_header(const LayerNodes& nodes, const std::function<void(Entry, const Node*)>& visit) const {
    for (const auto& folder : way_to_prefix_) {
        visit(folder, nullptr);
    }
    std::unordered_set<std::string_view> folders{""};
    const std::function<void(std::string_view)> add_folder = [&](std::string_view folder) {
        if (folders.insert(folder).second) {
            add_folder(parent_of(folder));
            visit(header_for(std::string(folder), EntryKind::directory, 0755), nullptr);
        }
    };
    std::map<std::tuple<const StoredPackage*, uint32_t, uint64_t>, std::string> first_paths;
    for (const Node* node : nodes) {
        if (("/" + node->path).contains("/.wh.")) {
            throw Error("{} can't be in an image, where such a name deletes a file", node->path);
        }
        add_folder(node->kind == EntryKind::directory ? node->path : parent_of(node->path));
        if (node->kind == EntryKind::whiteout) {
            visit({.path = join_path(parent_of(node->path), fmt::format(".wh.{}", name_of(node->path)))}, nullptr);
        } else if (node->kind != EntryKind::directory) {
            Entry header = header_for(node->path, node->kind, node->mode);
            header.mtime = node->mtime;
            if (node->kind == EntryKind::symlink) {
                header.mode = 0777;
                header.link_target = node->text;
            } else if (root_ != nullptr && node->entry != nullptr && node->entry->content.size > 0) {
                const Content& content = node->entry->content;
                const auto [first, is_new] =
                    first_paths.try_emplace({node->package, content.blob, content.offset}, node->path);
                header.link_target = is_new ? "" : first->second;
            }
            const bool has_content = header.link_target.empty();
            visit(std::move(header), has_content ? node : nullptr);
        }
    }
}

std::string LayerWriter::key_of(const LayerNodes& nodes, const Placement& placement) const {
    Sha256 key;
    key.update(Compressor::settings(compression_));
    for_each_header(nodes, [&](const Entry& header, const Node* node) {
        msgpack::sbuffer packed;
        msgpack::pack(packed, header);
        key.update({packed.data(), packed.size()});
        if (node != nullptr) {
            // A checksum alone would let one package's file pass for another's.
            key.update(fmt::format("{:x} {}", fingerprint_of(*node, placement),
                                   node->entry != nullptr ? node->package->artifact->sha256 : sha256_of(node->text)));
        }
    });
    return key.finish();
}

void LayerWriter::write_tar(const LayerNodes& nodes, const Placement& placement, const Sink& sink) const {
    TarWriter tar(sink);
    NodeReader reader;
    for_each_header(nodes, [&](Entry header, const Node* node) {
        node != nullptr ? write_content(*node, reader, placement, std::move(header), tar) : tar.begin(header);
    });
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
