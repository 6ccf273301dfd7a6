#include "store/cache.hpp"

#include "base/digest.hpp"

namespace rigup {

FileLock Cache::lock(FileLock::Mode mode, Reporter& reporter) const {
    make_directories(root / "v1");
    FileLock held(root / "v1/use.lock");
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
