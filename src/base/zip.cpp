#include "base/zip.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/inflate.hpp"
#include "base/parallel.hpp"
#include "base/path.hpp"
#include "base/zip_format.hpp"

#include <sys/stat.h>

#include <future>
#include <list>

namespace rigup {
namespace {

/// Below this, setting a member aside costs more than another core saves.
constexpr uint64_t worth_a_thread = mebibyte;

struct Inflated {
    /// As the header that it was read by describes it.
    ZipMember member;
    Content content;
    std::string sha256;
};

class ZipUnpacker {
public:
    ZipUnpacker(Source& zip, ContentSink& sink, uint64_t hash_limit)
        : zip_(zip), sink_(sink), hash_limit_(hash_limit) {}

    std::vector<Entry> run() {
        stream_members();
        const uint64_t start = zip_.position();
        const File tail = set_aside(zip_);
        for (auto& helper : helpers_) {
            helper.get();
        }
        const auto members = read_central_directory(tail, start);
        std::vector<const ZipMember*> left;
        for (const auto& member : members) {
            if (member.offset >= start && inflated_.try_emplace(member.offset).second) {
                left.push_back(&member);
            }
        }
        parallel_for(left.size(), [&](size_t i) { inflate_from_tail(*left[i], tail, start); });
        std::vector<Entry> entries;
        for (const auto& member : members) {
            if (Entry entry = to_entry(member); !entry.path.empty()) {
                entries.push_back(std::move(entry));
            }
        }
        return entries;
    }

private:
    /// Stops at the central directory, or at the first member whose end only that can tell.
    void stream_members() {
        Inflater inflater;
        for (auto header = peek_local_header(zip_); header && header->first.has_sizes;
             header = peek_local_header(zip_)) {
            const ZipMember& member = header->first;
            zip_.skip(header->second);
            SliceSource data(zip_, member.compressed_size);
            Inflated& result = inflated_[member.offset];
            if (member.is_deflated && member.compressed_size >= worth_a_thread && sink_.busy_threads() < cores_) {
                hand_to_idle_core(member, set_aside(data), result);
            } else {
                result = inflate(member, data, inflater);
                drain(data);
            }
        }
    }

    File set_aside(Source& bytes) {
        File file = sink_.scratch_file();
        pump(bytes, [&](std::string_view piece) { file.write(piece); });
        return file;
    }

    void hand_to_idle_core(const ZipMember& member, File data, Inflated& result) {
        const auto finish = [](std::atomic<size_t>* busy) { --*busy; };
        ++sink_.busy_threads();
        std::unique_ptr<std::atomic<size_t>, decltype(finish)> core(&sink_.busy_threads());
        const auto work = [this, member, &result](File file, decltype(core) /*held*/) {
            const File closed_when_done = std::move(file);
            FileSource bytes(closed_when_done);
            Inflater inflater;
            result = inflate(member, bytes, inflater);
        };
        helpers_.push_back(std::async(std::launch::async, work, std::move(data), std::move(core)));
    }

    void inflate_from_tail(const ZipMember& member, const File& tail, uint64_t start) {
        FileSource bytes(tail, member.offset - start, member.compressed_size + (130 * kibibyte));
        BufferedSource buffered(bytes);
        const auto header = peek_local_header(buffered);
        if (!header) {
            throw Error("damaged zip: {} has no local header", member.name);
        }
        buffered.skip(header->second);
        SliceSource data(buffered, member.compressed_size);
        Inflater inflater;
        inflated_.at(member.offset) = inflate(member, data, inflater);
    }

    Inflated inflate(const ZipMember& member, Source& data, Inflater& inflater) const {
        inflater.start(data);
        const bool is_hashed = member.size <= hash_limit_;
        uint32_t crc = 0;
        Sha256 hash;
        TeeSource bytes(member.is_deflated ? inflater : data, [&](std::string_view piece) {
            crc = update_crc32(crc, piece);
            hash.update(is_hashed ? piece : "");
        });
        const Content content = sink_.write(bytes, member.size);
        if (crc != member.crc) {
            throw Error("damaged zip: {} fails its CRC", member.name);
        }
        return {member, content, is_hashed ? hash.finish() : ""};
    }

    Entry to_entry(const ZipMember& member) const {
        const auto found = inflated_.find(member.offset);
        if (found == inflated_.end() || found->second.member.name != member.name ||
            found->second.member.crc != member.crc) {
            throw Error("damaged zip: its central directory and its headers disagree about {}", member.name);
        }
        Entry entry{.path = safe_relative_path(member.name),
                    .mode = (member.unix_mode & 0111U) != 0 ? 0755U : 0644U,
                    .mtime = member.mtime};
        if (member.name.ends_with('/')) {
            entry.kind = EntryKind::directory;
            return entry;
        }
        entry.content = found->second.content;
        entry.sha256 = found->second.sha256;
        if (S_ISLNK(member.unix_mode)) {
            entry.kind = EntryKind::symlink;
            entry.link_target = sink_.read_text(entry.content);
        }
        return entry;
    }

    BufferedSource zip_;
    ContentSink& sink_;
    uint64_t hash_limit_;
    size_t cores_ = core_count();
    /// By the offset of the local header.
    std::map<uint64_t, Inflated> inflated_;
    /// Last, so that they are joined before anything that they use goes.
    std::list<std::future<void>> helpers_;
};

} // namespace

std::vector<Entry> unpack_zip(Source& zip, ContentSink& sink, uint64_t hash_limit) {
    return ZipUnpacker(zip, sink, hash_limit).run();
}

} // namespace rigup
