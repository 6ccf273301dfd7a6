#include "handoff/state_file.hpp"

#include "base/compressor.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "base/record_file.hpp"
#include "base/zstd.hpp"

#include <unistd.h>

namespace rigup {
namespace {

constexpr std::string_view state_format = "rigup build state 1\n";
constexpr size_t state_digest_size = 64;
constexpr uint64_t largest_state_manifest = gibibyte;

/// Returns the size of the frames.
uint64_t verify_state_file(const File& file) {
    const uint64_t size = file.status().size;
    if (size < state_format.size() + state_digest_size || file.read_range(0, state_format.size()) != state_format) {
        throw Error("it is not a state file of this version of rigup, or its start is damaged");
    }
    FileSource body(file, 0, size - state_digest_size);
    if (sha256_of(body) != file.read_range(size - state_digest_size, state_digest_size)) {
        throw Error("it is damaged: its content does not match its checksum");
    }
    return size - state_digest_size - state_format.size();
}

void check_saved_entries(const StateManifest& manifest) {
    for (const auto& [path, record] : manifest.saved) {
        const std::string parent(parent_of(path));
        const auto above = manifest.saved.find(parent);
        const bool is_placed =
            std::ranges::contains(manifest.folders, path)
                ? record.kind != EntryKind::symlink
                : (parent.empty() ? std::ranges::contains(manifest.folders, parent)
                                  : above != manifest.saved.end() && above->second.kind == EntryKind::directory);
        if (path.empty() || safe_relative_path(path) != path || !is_placed || record.kind > EntryKind::symlink) {
            throw Error("it is damaged: the entry `{}` lies outside the `resume` folders", path);
        }
    }
}

} // namespace

void write_state_file(const fs::path& file, const StateManifest& manifest, const fs::path& workdir) {
    msgpack::sbuffer packed;
    msgpack::pack(packed, manifest);
    const uint64_t packed_size = packed.size();
    if (packed_size > largest_state_manifest) {
        throw Error("the list of its files is larger than the limit of {}", format_bytes(largest_state_manifest));
    }
    StagedFile staged(file);
    Sha256 digest;
    const Sink append = [&](std::string_view bytes) {
        digest.update(bytes);
        staged.file().write(bytes);
    };
    append(state_format);
    Compressor frames(Compression::zstd, append);
    frames.write({reinterpret_cast<const char*>(&packed_size), sizeof(packed_size)});
    frames.write({packed.data(), packed.size()});
    for (const auto& [path, record] : manifest.saved) {
        if (record.kind == EntryKind::file) {
            const File saved = File::read_only(workdir / path);
            FileSource bytes(saved, 0, record.size);
            TeeSource compressed(bytes, [&](std::string_view some) { frames.write(some); });
            if (sha256_of(compressed) != record.content) {
                throw Error("{} changed while it was being saved", path);
            }
        }
    }
    frames.finish();
    staged.file().write(digest.finish());
    // The machine may be gone a moment later.
    if (fsync(staged.file().descriptor()) != 0) {
        throw os_error("cannot write {}", file.native());
    }
    staged.commit();
}

struct StateReader::Frames {
    explicit Frames(const File& file) : compressed(file, state_format.size(), verify_state_file(file)) {}

    FileSource compressed;
    ZstdSource decompressed{compressed};
    BufferedSource bytes{decompressed};
};

StateReader::StateReader(const fs::path& file)
    : file_(File::read_only(file)), frames_(std::make_unique<Frames>(file_)) {
    uint64_t size = 0;
    SliceSource size_bytes(frames_->bytes, sizeof(size));
    read_all(size_bytes, sizeof(size)).copy(reinterpret_cast<char*>(&size), sizeof(size));
    if (size > largest_state_manifest) {
        throw Error("the list of its files is larger than the limit of {}", format_bytes(largest_state_manifest));
    }
    SliceSource packed(frames_->bytes, size);
    unpack_message(read_all(packed, size))->convert(manifest_);
    check_saved_entries(manifest_);
}

StateReader::~StateReader() = default;

void StateReader::read_content(const FileRecord& record, const Sink& sink) {
    SliceSource bytes(frames_->bytes, record.size);
    if (TeeSource passed(bytes, sink); sha256_of(passed) != record.content) {
        throw Error("it is damaged: a file in it does not match its checksum");
    }
}

} // namespace rigup
