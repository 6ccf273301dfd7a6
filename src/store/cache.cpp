#include "store/cache.hpp"

#include "base/digest.hpp"
#include "base/machine.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace rigup {
namespace {

/// Some network filesystems show another owner for the user's own files, which only making one can tell.
bool is_made_by_another_user(const fs::path& folder) {
    const auto owner_of = [](const fs::path& path) {
        struct stat status{};
        return stat(path.c_str(), &status) == 0 ? status.st_uid : geteuid();
    };
    const uid_t owner = owner_of(folder);
    if (owner == geteuid() || is_root()) {
        return false;
    }
    return access(folder.c_str(), W_OK) != 0 || owner_of(TemporaryDirectory(folder).path()) != owner;
}

} // namespace

void Cache::prepare() const {
    // Its files become compilers that this user runs, and only their owner can link to them or repair them.
    if (is_made_by_another_user(root / "v1")) {
        throw Error("the cache {} belongs to another user", root.string())
            .with_hint("give each user a cache with RIGUP_CACHE_DIR; users share downloads through a `remote-cache`");
    }
    make_directories(root / "v1");
}

FileLock Cache::lock(FileLock::Mode mode, Reporter& reporter) const {
    prepare();
    FileLock held(use_lock());
    held.acquire(mode, "the cache", reporter);
    return held;
}

void Cache::note_user(const fs::path& prefix) const {
    make_directories(users());
    const File folder = File::directory(users());
    if (const std::string name = sha256_of(prefix.native()).substr(0, 16); !folder.child_status(name)) {
        folder.make_symlink(name, prefix);
    }
}

} // namespace rigup
