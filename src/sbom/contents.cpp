#include "sbom/contents.hpp"

#include "base/archive_reader.hpp"
#include "base/digest.hpp"
#include "base/path.hpp"
#include "base/stanza.hpp"
#include "lock/queries.hpp"

namespace rigup::sbom {
namespace {

constexpr uint64_t largest_text = 16 * mebibyte;
constexpr int most_symlinks = 8;

using PathTest = bool (*)(std::string_view);

bool is_license_path(std::string_view path) {
    const std::string whole = "/" + lowercase(path);
    if (whole.starts_with("/info/licenses/") || whole.contains(".dist-info/licenses/") ||
        whole.contains("/share/licenses/") || whole.contains("/share/common-licenses/")) {
        return true;
    }
    static const Strings starts = split("license licence unlicense copying copyright notice eula", " ");
    // Names such as LICENSE.BSD and COPYING.LIB have endings of every kind, but code is written in small letters.
    static const Strings text_endings = split("txt md rst html rtf pdf terms", " ");
    const std::string_view name = name_of(path);
    const Strings words = split(name_of(whole), ".-_");
    const auto is_license_word = [&](std::string_view word) {
        return std::ranges::contains(starts, trim(word.substr(0, word.size() - (word.ends_with('s') ? 1 : 0)), "23"));
    };
    if (words.empty() || whole.contains("/man/")) {
        return false;
    }
    const bool is_in_capitals = name.size() > 1 && name[1] >= 'A' && name[1] <= 'Z';
    const bool is_text = !name.contains('.') || std::ranges::contains(text_endings, words.back());
    return (is_license_word(words.front()) && (is_text || is_in_capitals)) ||
           (is_text && is_in_capitals && std::ranges::any_of(words, is_license_word));
}

bool is_python_metadata(std::string_view path) {
    return path.ends_with(".dist-info/METADATA") || path.ends_with(".egg-info/PKG-INFO") || path.ends_with(".egg-info");
}

/// Of a wheel or an sdist itself.
bool is_own_metadata(std::string_view path) {
    return (path.ends_with(".dist-info/METADATA") || path.ends_with("/PKG-INFO")) && !parent_of(path).contains('/');
}

bool is_small_file(const Entry& entry) {
    return entry.kind == EntryKind::file && entry.content.size <= largest_text;
}

std::string read_checked(const StoredPackage& package, const Entry& entry) {
    std::string bytes = package.read(entry.content);
    if (checksum_of(bytes) != entry.content.checksum) {
        throw DamagedPackage(package);
    }
    return bytes;
}

/// The store keeps an sdist as the archive that it is.
StringMap files_in_sdist(const StoredPackage& package, PathTest is_wanted) {
    const std::string archive = read_checked(package, package.package.entries.front());
    MemorySource bytes(archive);
    const bool is_zip = package.artifact->file_name().ends_with(".zip");
    ArchiveReader reader(bytes, is_zip ? ArchiveReader::Format::zip_stream : ArchiveReader::Format::tar);
    StringMap files;
    while (const auto member = reader.next()) {
        if (is_small_file(member->entry) && is_wanted(member->entry.path)) {
            files[member->entry.path] = read_all(reader, largest_text);
        }
    }
    return files;
}

StringMap files_in(const StoredPackage& package, PathTest is_wanted) {
    if (package.artifact->kind == Artifact::Kind::sdist) {
        return files_in_sdist(package, is_wanted);
    }
    StringMap files;
    for (const auto& entry : package.package.entries) {
        if (is_small_file(entry) && is_wanted(entry.path)) {
            files[entry.path] = read_checked(package, entry);
        }
    }
    return files;
}

/// Debs that are built together share one copyright file, through a symlink to it or to its folder.
class SharedCopyrights {
public:
    explicit SharedCopyrights(std::span<const StoredPackage> packages) {
        for (const auto& package : packages) {
            for (const auto& entry : package.package.entries) {
                if (entry.path.starts_with("usr/share/doc/") && entry.kind != EntryKind::directory) {
                    entries_[entry.path] = {&package, &entry};
                }
            }
        }
    }

    /// Empty when the way leads to no file of these packages.
    std::string read(std::string path) const {
        for (int links = 0; links < most_symlinks; ++links) {
            const auto folder = entries_.find(parent_of(path));
            const auto found = folder != entries_.end() ? folder : entries_.find(path);
            if (found == entries_.end()) {
                break;
            }
            const auto& [package, entry] = found->second;
            if (entry->kind != EntryKind::symlink) {
                return is_small_file(*entry) ? read_checked(*package, *entry) : "";
            }
            const fs::path target = fs::path("/") / parent_of(entry->path) / entry->link_target;
            path = (found == folder ? target / name_of(path) : target).lexically_normal().relative_path();
        }
        return "";
    }

private:
    std::map<std::string_view, std::pair<const StoredPackage*, const Entry*>> entries_;
};

std::string copyright_path(const Artifact& deb) {
    return "usr/share/doc/" + deb.name + "/copyright";
}

std::string head_of(const std::string& metadata) {
    return std::string(cut(replace_all(metadata, "\r\n", "\n"), "\n\n").first);
}

} // namespace

std::vector<StringMap> license_texts(std::span<const StoredPackage> packages) {
    const SharedCopyrights copyrights(packages);
    std::vector<StringMap> all;
    for (const auto& package : packages) {
        StringMap& texts = all.emplace_back(files_in(package, is_license_path));
        if (package.artifact->kind == Artifact::Kind::deb) {
            texts[copyright_path(*package.artifact)] = copyrights.read(copyright_path(*package.artifact));
        }
        // A program may well be called `license`.
        std::erase_if(texts, [](const auto& file) {
            return file.second.empty() || file.second.starts_with("#!") || file.second.starts_with("\177ELF");
        });
    }
    return all;
}

License declared_license(const StoredPackage& package, const StringMap& texts) {
    const Artifact& artifact = *package.artifact;
    if (artifact.license.empty() && artifact.kind == Artifact::Kind::deb) {
        return License::of_debian_copyright(value_of(texts, copyright_path(artifact)));
    }
    if (artifact.kind == Artifact::Kind::wheel || artifact.kind == Artifact::Kind::sdist) {
        if (const StringMap own = files_in(package, is_own_metadata); !own.empty()) {
            return License::of_python_metadata(head_of(own.begin()->second));
        }
    }
    return License::parse(artifact.license);
}

std::vector<PythonDistribution> distributions_inside(const StoredPackage& package) {
    const Artifact::Kind kind = package.artifact->kind;
    std::vector<PythonDistribution> found;
    for (const auto& [path, text] :
         kind == Artifact::Kind::sdist ? StringMap() : files_in(package, is_python_metadata)) {
        const std::string head = head_of(text);
        const Stanza fields(head);
        if (!fields["Name"].empty() && (kind != Artifact::Kind::wheel || !is_own_metadata(path))) {
            const std::string_view folder =
                parent_of(path.ends_with(".egg-info") ? std::string_view(path) : parent_of(path));
            found.push_back({.name = normalized_name(fields["Name"]),
                             .version = std::string(fields["Version"]),
                             .license = License::of_python_metadata(head),
                             .is_vendored = !folder.empty() && !folder.ends_with("-packages")});
        }
    }
    return found;
}

} // namespace rigup::sbom
