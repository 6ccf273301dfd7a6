#pragma once

// All that the rest of rigup needs of rpm's formats.
#include "base/package.hpp"
#include "base/platform.hpp"
#include "net/documents.hpp"
#include "rootfs/system_files.hpp"
#include "sources/distro/index.hpp"
#include "sources/distro/keyring.hpp"
#include "sources/distro/origin.hpp"

namespace rigup::rpm {

/// The enabled repositories of the base's .repo files, with their variables filled in.
std::vector<distro::BaseRepository> repositories_of(const SystemFiles& base, const Platform& platform);
/// Empty for a root with no rpm database. Each record has its `files`.
std::vector<distro::Record> installed_packages(const SystemFiles& base);
/// The absolute paths of the configuration files that are no longer as their packages brought them.
Strings edited_settings(const SystemFiles& base);

/// A repository's metadata for one platform, checked against its repomd.xml. Safe from any thread.
class Metadata : Immovable {
public:
    virtual ~Metadata() = default;
    /// Whether a good signature covers it. If not, each package's own signature must be checked.
    virtual bool is_signed() const = 0;
};

/// A signature that is there must be good, unless the repository is marked unsigned.
std::unique_ptr<Metadata> load_metadata(const Repository& repository, const distro::Keyring& keys,
                                        const Platform& platform, Documents& documents);
/// An index for each of `repositories`, without what inactive module streams hide. `modules` are the recipe's.
std::vector<std::unique_ptr<distro::Index>> open_indexes(const std::vector<const Metadata*>& repositories,
                                                         const SystemFiles& base, const std::vector<Written>& modules);

/// The payload is anchored at the root. These two entries are anchored as metadata: the whole file, and the text of its
/// %post and %posttrans scripts.
inline constexpr const char* archive_entry = "archive";
inline constexpr const char* scripts_entry = "postinst";
Package unpack(const Artifact& artifact, Source& archive, ContentSink& sink);

/// Fails unless one of the keys signed the header and, through it or directly, the payload.
void verify_package(Source& archive, const distro::Keyring& keys, const fs::path& temporary);

/// Rids the database in the folder `root` of what differs from one install to the next, as far as its kind allows.
/// Packages that were installed at or after `started` get `time` instead.
void settle_database(const fs::path& root, int64_t started, int64_t time);

} // namespace rigup::rpm
