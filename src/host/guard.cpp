#include "host/guard.hpp"

#include "host/swap_files.hpp"

#include <sys/stat.h>

namespace rigup::host {
namespace {

constexpr int most_links = 40;
constexpr size_t mount_point_column = 4;

bool is_within_any(const fs::path& path, const std::vector<fs::path>& folders) {
    return std::ranges::any_of(folders, [&](const fs::path& folder) { return is_within(path, folder); });
}

} // namespace

Guard::Guard(fs::path root, const std::vector<fs::path>& spared) : root_(std::move(root)) {
    // A bind mount has the device of its surroundings, so only this table shows it.
    for (const auto& row : read_kernel_table("/proc/self/mountinfo")) {
        if (const fs::path point = row.at(mount_point_column); point != root_ && is_within(point, root_)) {
            except(point, "it is a mount point");
            inner_mounts_.push_back(point);
        }
    }
    for (const auto& area : active_swap(root_)) {
        except(area.path, "it is swap in use");
    }
    for (const auto& path : spared) {
        keep_links_to(path, most_links);
        std::error_code unreachable;
        const fs::path real = fs::canonical(path, unreachable);
        if (struct stat status{}; !unreachable && !is_within(root_, real) && stat(real.c_str(), &status) == 0) {
            except(real, "the build or rigup needs it");
            spared_.push_back(real);
            identities_.emplace(status.st_dev, status.st_ino);
        }
    }
}

void Guard::except(const fs::path& path, std::string reason) {
    exceptions_[path.parent_path()].emplace(path.filename(), std::move(reason));
}

void Guard::keep_links_to(const fs::path& path, int links_left) {
    fs::path folder;
    std::error_code failure;
    for (const auto& name : path) {
        const fs::path next = folder / name;
        if (const fs::path target = fs::read_symlink(next, failure); !failure && links_left > 0) {
            except(next, "it leads to what the build or rigup needs");
            keep_links_to(folder / target, links_left - 1);
        }
        folder = fs::canonical(next, failure);
        if (failure) {
            return;
        }
    }
}

const StringMap* Guard::exceptions_in(const std::string& folder) const {
    const auto found = exceptions_.find(folder);
    return found == exceptions_.end() ? nullptr : &found->second;
}

fs::path Guard::sparing(const fs::path& path) const {
    const auto found = std::ranges::find_if(spared_, [&](const fs::path& each) { return is_within(path, each); });
    return found == spared_.end() ? fs::path() : *found;
}

bool Guard::leads_out_of_root(const fs::path& path) const {
    if (!root_.has_relative_path()) {
        return false;
    }
    std::error_code failure;
    const fs::path real = fs::weakly_canonical(path, failure);
    // A link to nothing is left in `real`, and a program could create its target.
    return failure || !is_within(real, root_) || is_within_any(real, inner_mounts_) || fs::is_symlink(real, failure);
}

void Guard::claim(const fs::path& path) {
    except(path, "");
    claimed_.push_back(path);
}

bool Guard::is_claimed(const fs::path& path) const {
    return is_within_any(path, claimed_);
}

} // namespace rigup::host
