#include "provision/housekeeping.hpp"

#include "base/parallel.hpp"
#include "outputs/prefix_state.hpp"

#include <atomic>
#include <set>

namespace rigup {
namespace {

/// Counts only files that no prefix still links to.
uint64_t unshared_size(const fs::path& path) {
    const auto status = status_of(path);
    if (!status || status->type != FileStatus::Type::directory) {
        return status && status->links == 1 ? status->size : 0;
    }
    uint64_t total = 0;
    for (const auto& child : list_directory(path)) {
        total += unshared_size(child);
    }
    return total;
}

uint64_t remove_all(const std::vector<fs::path>& paths) {
    std::atomic<uint64_t> freed = 0;
    parallel_for(paths.size(), [&](size_t i) {
        freed += unshared_size(paths[i]);
        remove_tree(paths[i]);
    });
    return freed;
}

/// What no prefix depends on.
std::vector<fs::path> give_up_derived_folders(const Cache& cache) {
    // A root that was half removed under its name would pass for a whole one.
    if (status_of(cache.roots())) {
        make_directories(cache.temporary());
        remove_tree(cache.temporary() / "roots");
        rename_path(cache.roots(), cache.temporary() / "roots");
    }
    return {cache.temporary(), cache.indexes(), cache.blobs(), cache.layers()};
}

bool is_live(const fs::path& user) {
    return status_of(record_path(user, "")).has_value();
}

} // namespace

CacheSummary summarize_cache(const Cache& cache) {
    return {.packages = list_directory(cache.packages()).size(),
            .bytes = tree_size(cache.packages()) + tree_size(cache.indexes()) + tree_size(cache.built()) +
                     tree_size(cache.blobs()) + tree_size(cache.roots()),
            .prefixes = static_cast<size_t>(std::ranges::count_if(list_directory(cache.users()), is_live))};
}

uint64_t prune_cache(const Cache& cache, Reporter& reporter) {
    const FileLock alone = cache.lock(FileLock::Mode::exclusive, reporter);
    std::vector<fs::path> unwanted = give_up_derived_folders(cache);
    std::set<std::string> used;
    for (const auto& user : list_directory(cache.users())) {
        if (is_live(user)) {
            try {
                used.insert_range(PrefixState::load(fs::read_symlink(user)).packages);
            } catch (const Error& error) {
                // A prefix works without the store, so its packages may go.
                reporter.warn("{}", error.what());
            }
        } else {
            unwanted.push_back(user);
        }
    }
    for (const auto& package : list_directory(cache.packages())) {
        if (!used.contains(package.stem())) {
            unwanted.push_back(package);
        }
    }
    return remove_all(unwanted);
}

uint64_t clean_cache(const Cache& cache, Reporter& reporter) {
    const FileLock alone = cache.lock(FileLock::Mode::exclusive, reporter);
    uint64_t freed = 0;
    for (const auto& prefix : list_directory(cache.prefixes())) {
        if (!is_live(prefix)) {
            continue;
        }
        if (FileLock in_use(record_path(prefix, "use.lock")); in_use.try_acquire(FileLock::Mode::exclusive)) {
            // Moved first, so that no half-removed prefix is ever seen under its name.
            const TemporaryDirectory bin(cache.temporary());
            rename_path(prefix, bin.path() / "prefix");
            freed += remove_all(list_directory(bin.path() / "prefix"));
        } else {
            reporter.warn("keeping {}, in which a command is running", prefix.string());
        }
    }
    std::vector<fs::path> unwanted = list_directory(cache.packages());
    unwanted.append_range(give_up_derived_folders(cache));
    unwanted.insert(unwanted.end(), {cache.built(), cache.tools()});
    return freed + remove_all(unwanted);
}

} // namespace rigup
