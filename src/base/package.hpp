#pragma once

#include "base/file.hpp"
#include "base/text.hpp"

#include <atomic>
#include <tuple>

// What every source format unpacks to, and all that the store, the tree and the outputs know of a format.
// `fields()` gives the order in which members are stored: see base/record_file.hpp.

namespace rigup {

enum class EntryKind : uint8_t { file, directory, symlink, whiteout };

/// What a path is relative to. Python's folders are known only once an interpreter is chosen.
/// `metadata` is for a package manager's eyes, and is not installed as it is.
enum class Anchor : uint8_t { prefix, root, site_packages, python_headers, metadata };

/// How a file comes to name the prefix that it is installed in.
enum class Relocation : uint8_t {
    none,
    /// Each placeholder becomes the prefix.
    text,
    /// The same, with each C string padded to its old length.
    binary,
    /// The first line, `#!python`, becomes the prefix's interpreter.
    python_shebang,
};

/// Where the store keeps a file's bytes. Entries that were hard links have the same.
struct Content {
    /// 0 is the pack of small files.
    uint32_t blob = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t checksum = 0;

    auto fields(this auto& self) { return std::tie(self.blob, self.offset, self.size, self.checksum); }
};

struct Entry {
    std::string path;
    Anchor anchor = Anchor::prefix;
    EntryKind kind = EntryKind::file;
    uint32_t mode = 0644;
    int64_t mtime = 0;
    uint32_t uid = 0;
    uint32_t gid = 0;
    std::vector<std::pair<std::string, std::string>> xattrs;
    std::string link_target;
    Content content;
    /// Empty where the format gives none.
    std::string sha256;
    /// The package writes to this file, so prefixes never share it.
    bool is_private = false;
    Relocation relocation = Relocation::none;
    std::string placeholder;
    std::vector<uint64_t> placeholder_offsets;

    auto fields(this auto& self) {
        return std::tie(self.path, self.anchor, self.kind, self.mode, self.mtime, self.uid, self.gid, self.xattrs,
                        self.link_target, self.content, self.sha256, self.is_private, self.relocation, self.placeholder,
                        self.placeholder_offsets);
    }
};

/// A command that calls a Python function.
struct EntryPoint {
    std::string name;
    std::string module;
    std::string function;

    /// Reads `name = module:function [extras]`.
    static EntryPoint parse(std::string_view text);

    auto fields(this auto& self) { return std::tie(self.name, self.module, self.function); }
};

struct Package {
    std::vector<Entry> entries;
    std::vector<EntryPoint> entry_points;

    auto fields(this auto& self) { return std::tie(self.entries, self.entry_points); }
};

/// Takes files' bytes while their archive is read. Safe to use from several threads.
class ContentSink : Immovable {
public:
    virtual ~ContentSink() = default;
    /// Fails unless `bytes` has exactly `size` of them.
    virtual Content write(Source& bytes, uint64_t size) = 0;
    virtual void read(const Content& content, const Sink& sink) = 0;

    /// A nameless file for bytes that must wait their turn.
    virtual File scratch_file() = 0;
    /// The threads that are unpacking anything, this package or another.
    virtual std::atomic<size_t>& busy_threads() = 0;

    std::string read_text(const Content& content);
};

} // namespace rigup
