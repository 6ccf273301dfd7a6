#include "outputs/tree_writer.hpp"

#include "base/bulk_io.hpp"
#include "base/digest.hpp"
#include "base/parallel.hpp"
#include "tree/render.hpp"

#include <fcntl.h>

#include <unordered_map>

namespace rigup {
namespace {

constexpr uint64_t disk_block = 4 * kibibyte;
/// Creating a file takes about as long as writing this many bytes.
constexpr uint64_t cost_of_a_file = 32 * kibibyte;

enum class Method : uint8_t { write, clone, link, copy };

uint64_t stored_size(const Node& node) {
    return node.entry != nullptr ? node.entry->content.size : node.text.size();
}

/// Whether the store's own file could serve as it is.
bool is_shareable(const Node& node) {
    return node.entry != nullptr && node.entry->content.blob != 0 && !is_relocated(node);
}

/// A linked file is read-only, which does not stop root: for root, a file is linked into one prefix at most.
bool may_link(const Node& node, uint64_t device) {
    const auto stored = status_of(node.package->blob_path(node.entry->content.blob));
    return stored && stored->device == device && !node.entry->is_private && stored->mode == (node.mode & 0555U) &&
           stored->mtime_ns == node.mtime * nanoseconds_per_second && (!is_root() || stored->links == 1);
}

OwnedPath owned_path(const Node& node, const Placement& placement, uint64_t size, uint64_t checksum) {
    return {.path = node.path,
            .kind = node.kind,
            .is_executable = (node.mode & 0100U) != 0,
            .size = size,
            .mtime_ns = node.mtime * nanoseconds_per_second,
            .checksum = checksum,
            .fingerprint = fingerprint_of(node, placement)};
}

/// Writes the nodes of one folder. Threads take a folder each, as the kernel creates a folder's files one at a time.
class FolderWriter {
public:
    FolderWriter(File folder, const Placement& placement) : folder_(std::move(folder)), placement_(placement) {}

    OwnedPath write(const Node& node, Method method) {
        const std::string name(name_of(node.path));
        if (node.kind == EntryKind::file && method == Method::write) {
            return write_private(node, name);
        }
        if (node.kind == EntryKind::file) {
            share(node, name, method);
        } else if (node.kind == EntryKind::symlink) {
            folder_.make_symlink(name, node.text);
        } else {
            folder_.make_directories(name);
        }
        return expected_path(node, placement_);
    }

private:
    File create(const Node& node, const std::string& name) const {
        return folder_.open_child(name, O_WRONLY | O_CREAT | O_EXCL, node.mode);
    }

    OwnedPath write_private(const Node& node, const std::string& name) {
        const File file = create(node, name);
        BulkWriter writer(file, stored_size(node));
        if (stored_size(node) >= big_file_size && is_relocated(node) && node.entry->relocation == Relocation::binary) {
            file.reserve(stored_size(node));
        }
        Checksum checksum;
        uint64_t size = 0;
        render(node, reader_.read(node), placement_, [&](std::string_view bytes) {
            writer.write(bytes);
            checksum.update(bytes);
            size += bytes.size();
        });
        writer.finish();
        file.set_mtime(node.mtime);
        return owned_path(node, placement_, size, checksum.finish());
    }

    /// Falls back to a copy.
    void share(const Node& node, const std::string& name, Method method) {
        const fs::path stored = node.package->blob_path(node.entry->content.blob);
        if (method == Method::link && folder_.make_hard_link(name, stored)) {
            // Another of root's prefixes may have been as quick.
            if (const auto status = folder_.child_status(name); !is_root() || (status && status->links == 2)) {
                return;
            }
            folder_.remove_child(name);
        }
        const File file = create(node, name);
        if (const File source = File::read_only(stored); method != Method::clone || !file.clone_from(source)) {
            copy_file(source, file);
        }
        file.set_mtime(node.mtime);
    }

    File folder_;
    const Placement& placement_;
    NodeReader reader_;
};

/// Only an attempt shows whether the filesystem has reflinks.
bool can_clone(const std::vector<const Node*>& nodes, const fs::path& folder) {
    const auto sample = std::ranges::find_if(nodes, [](const Node* node) { return is_shareable(*node); });
    if (sample == nodes.end()) {
        return false;
    }
    const StagedFile probe(folder / "probe");
    return probe.file().clone_from(File::read_only((*sample)->package->blob_path((*sample)->entry->content.blob)));
}

} // namespace

OwnedPath expected_path(const Node& node, const Placement& placement) {
    if (!is_relocated(node)) {
        return owned_path(node, placement, stored_size(node),
                          node.entry != nullptr ? node.entry->content.checksum : checksum_of(node.text));
    }
    const std::string text = rendered_text(node, placement);
    return owned_path(node, placement, text.size(), checksum_of(text));
}

std::vector<OwnedPath> write_nodes(const std::vector<const Node*>& nodes, const Placement& placement,
                                   const fs::path& folder, Sharing sharing) {
    const File root = File::directory(folder);
    const bool clones = can_clone(nodes, folder);
    const uint64_t device = root.status().device;
    struct Batch {
        std::string_view folder;
        std::vector<size_t> nodes;
        uint64_t cost = 0;
    };
    std::vector<Batch> batches;
    std::unordered_map<std::string_view, size_t> batch_of_folder;
    std::vector<Method> methods(nodes.size());
    uint64_t needed = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
        const Node& node = *nodes[i];
        methods[i] = !is_shareable(node)                                      ? Method::write
                     : clones                                                 ? Method::clone
                     : sharing == Sharing::may_link && may_link(node, device) ? Method::link
                                                                              : Method::copy;
        const bool takes_space = methods[i] == Method::write || methods[i] == Method::copy;
        const uint64_t bytes = takes_space ? stored_size(node) : 0;
        needed += node.kind == EntryKind::symlink ? 0 : (bytes + disk_block - 1) / disk_block * disk_block;
        // A big copy is a batch of its own, so that one folder of them is shared between the cores.
        size_t batch = batches.size();
        if (bytes < mebibyte) {
            batch = batch_of_folder.emplace(parent_of(node.path), batch).first->second;
        }
        if (batch == batches.size()) {
            batches.push_back({parent_of(node.path)});
        }
        batches[batch].nodes.push_back(i);
        batches[batch].cost += bytes + cost_of_a_file;
    }
    require_free_space(folder, needed, "the prefix");
    std::ranges::stable_sort(batches, std::greater(), &Batch::cost);

    std::vector<OwnedPath> written(nodes.size());
    // The extra thread keeps the cores busy while a big file waits for the disk.
    parallel_for(
        batches.size(),
        [&](size_t batch) {
            const std::string path = batches[batch].folder.empty() ? "." : std::string(batches[batch].folder);
            root.make_directories(path);
            FolderWriter writer(root.open_child(path, O_RDONLY | O_DIRECTORY), placement);
            for (const size_t i : batches[batch].nodes) {
                written[i] = writer.write(*nodes[i], methods[i]);
            }
        },
        core_count() + 1);
    return written;
}

} // namespace rigup
