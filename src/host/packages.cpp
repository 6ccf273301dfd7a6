#include "host/packages.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "host/package_choice.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace rigup::host {
namespace {

std::string text_if_any(const fs::path& file) {
    return fs::exists(file) ? read_file(file) : "";
}

/// The files of a package. dpkg follows links and enters mounts, so the package is `kept` if that would do harm.
Tally measure_package(const std::string& id, const fs::path& database, const Guard& guard) {
    const fs::path qualified = database / "info" / (id + ".list");
    const fs::path bare = database / "info" / (std::string(cut(id, ":").first) + ".list");
    Tally tally{.packages = {id}};
    std::map<fs::path, fs::path> real_folders;
    for (const auto& line : lines_of(text_if_any(fs::exists(qualified) ? qualified : bare))) {
        const fs::path path = under(guard.root(), line);
        struct stat status{};
        if (lstat(path.c_str(), &status) != 0 || (S_ISDIR(status.st_mode) && path.filename() == ".") ||
            path == guard.root()) {
            continue;
        }
        fs::path& folder = real_folders[path.parent_path()];
        if (folder.empty()) {
            folder = fs::canonical(path.parent_path());
            if (guard.leads_out_of_root(folder)) {
                return {.kept = {{id, fmt::format("its {} is beyond a link or a mount", line)}}};
            }
        }
        const fs::path real = folder / path.filename();
        if (S_ISDIR(status.st_mode) || guard.is_claimed(real)) {
            continue;
        }
        if (!guard.sparing(real).empty()) {
            return {.kept = {{id, fmt::format("the build or rigup needs its {}", line)}}};
        }
        tally.bytes += status.st_blocks * S_BLKSIZE;
        ++tally.files;
    }
    return tally;
}

Tally choose_packages(const fs::path& database, const Guard& guard) {
    const InstalledPackages installed(read_file(database / "status"),
                                      text_if_any(guard.root() / "var/lib/apt/extended_states"));
    StringMap kept;
    for (;;) {
        Tally total;
        for (const auto& id : installed.removable({std::from_range, keys_of(kept)})) {
            total += measure_package(id, database, guard);
        }
        if (total.kept.empty()) {
            total.kept = std::move(kept);
            return total;
        }
        kept.merge(total.kept);
    }
}

Outcome run_dpkg(const Strings& packages, const fs::path& root) {
    // None of the caller's variables: dpkg and the packages' scripts run as root.
    Command dpkg{{"dpkg", "--force-not-root"},
                 {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}, {"DEBIAN_FRONTEND", "noninteractive"}, {"LC_ALL", "C"}}};
    if (root.has_relative_path()) {
        // The scripts run in a chroot.
        dpkg.arguments.append_range(
            Strings{"--root=" + root.native(), "--log=" + (root / "var/log/dpkg.log").native()});
        dpkg.variables["SYSTEMD_OFFLINE"] = "1";
    }
    dpkg.arguments.append_range(Strings{"--remove", "--"});
    dpkg.arguments.append_range(packages);
    return run_command(dpkg);
}

} // namespace

Tally sweep_packages(const Guard& guard, Pass pass) {
    const fs::path database = guard.root() / "var/lib/dpkg";
    if (!fs::exists(database / "status")) {
        return {};
    }
    for (const auto& path : {database / "status", database / "info", database / "updates", database / "triggers",
                             guard.root() / "var/log/dpkg.log"}) {
        if (guard.leads_out_of_root(path)) {
            return {.kept = {{"the packages", path.native() + " is beyond a link or a mount"}}};
        }
    }
    Tally tally = choose_packages(database, guard);
    if (tally.packages.empty()) {
        return tally;
    }
    tally.needs_root = access(database.c_str(), W_OK) != 0;
    if (pass == Pass::remove) {
        if (const Outcome outcome = run_dpkg(tally.packages, guard.root()); outcome.status != 0) {
            throw Error("dpkg could not remove the large packages").because(std::string(trim(outcome.errors)));
        }
    }
    return tally;
}

} // namespace rigup::host
