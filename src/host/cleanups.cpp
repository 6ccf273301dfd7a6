#include "host/cleanups.hpp"

#include "base/error.hpp"
#include "host/disks.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <array>

namespace rigup::host {
namespace {

struct NamedCleanup {
    std::string_view name;
    /// `{}` stands for the tool cache.
    std::string_view patterns;
    Cleanup::Also also = Cleanup::Also::nothing;
};

constexpr std::array named_cleanups = std::to_array<NamedCleanup>({
    {"android", "/usr/local/lib/android"},
    {"dotnet", "/usr/share/dotnet"},
    {"haskell", "/opt/ghc /usr/local/.ghcup"},
    {"codeql", "{}/CodeQL"},
    {"tool-cache", "{}"},
    {"large-packages", "/var/cache/apt/archives/*.deb", Cleanup::Also::packages},
    {"docker-images", "", Cleanup::Also::images},
});

constexpr std::string_view usual_tool_cache = "/opt/hostedtoolcache";

constexpr std::array large_packages{"aspnetcore-*",
                                    "azure-cli",
                                    "dotnet-*",
                                    "firefox",
                                    "google-chrome-stable",
                                    "google-cloud-cli",
                                    "google-cloud-sdk",
                                    "libapache2-mod-php*",
                                    "libgl1-mesa-dri",
                                    "libphp*",
                                    "llvm-*",
                                    "mongodb-*",
                                    "mono-devel",
                                    "mysql-*",
                                    "php*",
                                    "powershell"};

/// Things in these may go.
constexpr std::array system_folders{"/",
                                    "/home",
                                    "/home/*",
                                    "/media",
                                    "/mnt",
                                    "/opt",
                                    "/root",
                                    "/snap",
                                    "/srv",
                                    "/tmp",
                                    "/usr",
                                    "/usr/include",
                                    "/usr/lib*",
                                    "/usr/local",
                                    "/usr/local/bin",
                                    "/usr/local/etc",
                                    "/usr/local/include",
                                    "/usr/local/lib",
                                    "/usr/local/lib64",
                                    "/usr/local/sbin",
                                    "/usr/local/share",
                                    "/usr/share",
                                    "/usr/src",
                                    "/var",
                                    "/var/cache",
                                    "/var/lib",
                                    "/var/lock",
                                    "/var/log",
                                    "/var/run",
                                    "/var/spool",
                                    "/var/tmp"};

/// Nothing in these may.
constexpr std::array system_trees{"/bin",
                                  "/boot",
                                  "/dev",
                                  "/etc",
                                  "/lib",
                                  "/lib32",
                                  "/lib64",
                                  "/libx32",
                                  "/proc",
                                  "/run",
                                  "/sbin",
                                  "/sys",
                                  "/usr/bin",
                                  "/usr/sbin",
                                  "/usr/lib/*-linux-gnu*",
                                  "/usr/lib/modules",
                                  "/usr/lib/systemd",
                                  "/usr/lib64/ld-*",
                                  "/usr/lib64/libc.so*",
                                  "/var/lib/dpkg",
                                  "/var/lib/rpm"};

bool matches_any(const auto& patterns, const fs::path& path) {
    return std::ranges::any_of(patterns,
                               [&](const char* each) { return fnmatch(each, path.c_str(), FNM_PATHNAME) == 0; });
}

void refuse_system_path(const fs::path& path) {
    if (is_system_path(path)) {
        throw Error("rigup does not remove {}, which the system needs", path.native())
            .with_hint("name what is to go more closely, such as /usr/share/swift");
    }
}

/// With no `.`, and no doubled or final slash.
std::string checked_pattern(const std::string& text) {
    const fs::path written = text;
    if (!written.is_absolute() || std::ranges::contains(written, fs::path("..")) || text.contains('\0')) {
        throw Error("a path to remove must be absolute and have no `..`, and `{}` is not so", text);
    }
    fs::path path = written.lexically_normal();
    path = path.has_filename() ? path : path.parent_path();
    if (path.parent_path().native().contains('*')) {
        throw Error("only the last name of a path to remove may have a `*`, and not so `{}`", text);
    }
    // All that is in a folder is as much as the folder.
    refuse_system_path(trim(path.filename().native(), "*").empty() ? path.parent_path() : path);
    return path;
}

} // namespace

bool is_large_package(std::string_view name) {
    return std::ranges::any_of(large_packages, [&](const char* pattern) { return glob_matches(pattern, name); });
}

bool is_system_path(const fs::path& path) {
    for (fs::path part = path; part.has_relative_path(); part = part.parent_path()) {
        if (matches_any(system_trees, part)) {
            return true;
        }
    }
    return matches_any(system_folders, path);
}

Cleanup Cleanup::parse(const std::string& item, const std::string& tool_cache) {
    if (item.contains('/')) {
        return {item, {checked_pattern(item)}};
    }
    const auto* row = std::ranges::find(named_cleanups, item, &NamedCleanup::name);
    if (row == named_cleanups.end()) {
        Strings names;
        std::ranges::transform(named_cleanups, std::back_inserter(names),
                               [](const NamedCleanup& each) { return std::string(each.name); });
        throw Error("there is no clean-up `{}`", item)
            .with_hint(item.contains("swap") ? "`host: {swap: 0}` turns swap off and frees its files"
                                             : suggestion_or_list(item, names));
    }
    Cleanup cleanup{.name = item, .also = row->also};
    for (const auto& pattern : split(row->patterns, " ")) {
        cleanup.patterns.push_back(
            checked_pattern(replace_all(pattern, "{}", tool_cache.empty() ? usual_tool_cache : tool_cache)));
    }
    return cleanup;
}

std::vector<fs::path> Cleanup::paths(const fs::path& root) const {
    std::vector<fs::path> found;
    for (const fs::path pattern : patterns) {
        const std::string last = pattern.filename();
        const fs::path folder = under(root, pattern.parent_path());
        // In a folder that only root can list, the pattern stands for its matches.
        if (!last.contains('*') || (access(folder.c_str(), R_OK) != 0 && errno == EACCES)) {
            found.push_back(folder / last);
        } else if (fs::is_directory(folder)) {
            for (const auto& child : list_directory(folder)) {
                // As in a shell, a hidden name must be asked for.
                const std::string child_name = child.filename();
                if (glob_matches(last, child_name) && child_name.starts_with('.') == last.starts_with('.')) {
                    refuse_system_path(pattern.parent_path() / child_name);
                    found.push_back(child);
                }
            }
        }
    }
    return found;
}

} // namespace rigup::host
