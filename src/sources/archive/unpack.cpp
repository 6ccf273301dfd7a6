#include "sources/archive/unpack.hpp"

#include "base/archive_reader.hpp"
#include "base/xz.hpp"
#include "base/zip.hpp"

namespace rigup::archives {
namespace {

using namespace std::string_view_literals;

constexpr size_t tar_magic_offset = 257;
/// 1980: a single file comes with no time of its own.
constexpr int64_t single_file_mtime = 315532800;

bool is_tar(std::string_view start) {
    return start.starts_with("\x1F\x8B") || start.starts_with("BZh") || start.starts_with("\x28\xB5\x2F\xFD") ||
           (start.size() > tar_magic_offset && start.substr(tar_magic_offset).starts_with("ustar"));
}

} // namespace

Package unpack(const Artifact& artifact, Source& archive, ContentSink& sink) {
    BufferedSource bytes(archive);
    const std::string start(bytes.peek(512));
    const std::string name = lowercase(artifact.file_name());
    Package package;
    if (start.starts_with("\xFD"
                          "7zXZ\0"sv)) {
        XzSource tar(bytes);
        unpack_tar(tar, sink, package.entries);
    } else if (is_tar(start) || name.contains(".tar.") || name.ends_with(".tar") || name.ends_with(".tgz")) {
        unpack_tar(bytes, sink, package.entries);
    } else if (name.ends_with(".zip") || (start.starts_with("PK\x03\x04") && !name.ends_with(".jar"))) {
        package.entries = unpack_zip(bytes, sink, 0);
    } else {
        package.entries.push_back(
            {.mode = 0755, .mtime = single_file_mtime, .content = sink.write(bytes, artifact.size)});
    }
    return package;
}

} // namespace rigup::archives
