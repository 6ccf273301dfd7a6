#include "host/request.hpp"

#include "base/process.hpp"
#include "host/cleanups.hpp"
#include "host/disks.hpp"
#include "lock/lock.hpp"

#include <link.h>
#include <pwd.h>
#include <unistd.h>

namespace rigup::host {
namespace {

fs::path own_binary() {
    return fs::read_symlink("/proc/self/exe");
}

/// The binary, and the folders of the libraries that came with it.
std::vector<fs::path> own_files() {
    std::vector<fs::path> files{own_binary()};
    for (const link_map* library = _r_debug.r_map; library != nullptr; library = library->l_next) {
        if (const fs::path path = library->l_name; path.is_absolute()) {
            if (fs::path folder = fs::weakly_canonical(path.parent_path()); !is_system_path(folder)) {
                files.push_back(std::move(folder));
            }
        }
    }
    return files;
}

/// As they are written, since the links on the way must stay too. Some are empty.
Strings workspace_and_caches(const Variables& variables) {
    Strings folders{value_of(variables, "GITHUB_WORKSPACE"), value_of(variables, "RIGUP_CACHE_DIR")};
    const auto add_cache = [&](const std::string& parent, const char* name) {
        folders.push_back(parent.empty() ? "" : parent + name);
    };
    add_cache(value_of(variables, "XDG_CACHE_HOME"), "/rigup");
    add_cache(value_of(variables, "HOME"), "/.cache/rigup");
    // Under `sudo rigup host`, HOME is root's.
    const std::string user = value_of(variables, "SUDO_USER");
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has been started
    if (const passwd* caller = user.empty() ? nullptr : getpwnam(user.c_str())) {
        add_cache(caller->pw_dir, "/.cache/rigup");
    }
    return folders;
}

bool agree(const Recipe::Host& one, const Recipe::Host& other) {
    return std::ranges::equal(one.free_disk, other.free_disk, {}, &Written::text, &Written::text) &&
           one.min_free == other.min_free && one.swap == other.swap;
}

Recipe::Host agreed_section(std::vector<const Recipe*> recipes) {
    const auto is_foreign = [](const Recipe* recipe) { return recipe->platform != Platform::host(); };
    if (!std::ranges::all_of(recipes, is_foreign)) {
        std::erase_if(recipes, is_foreign);
    }
    const Recipe& first = *recipes.front();
    for (const Recipe* recipe : recipes) {
        if (!agree(first.host, recipe->host)) {
            throw Error("the recipe's variants differ about `host`")
                .because(fmt::format("{} and {} do", target_text(first.platform, first.variant),
                                     target_text(recipe->platform, recipe->variant)))
                .with_hint("choose with --variant; `rigup matrix` lists them");
        }
    }
    return first.host;
}

} // namespace

void Request::read(const std::vector<const Recipe*>& recipes, const fs::path& recipe_file, const Variables& variables) {
    const Recipe::Host section = agreed_section(recipes);
    min_free = section.min_free;
    swap = section.swap;
    // The variable describes this machine, and not a mounted image.
    tool_cache = root.has_relative_path() ? "" : value_of(variables, "AGENT_TOOLSDIRECTORY");
    const std::string home = value_of(variables, "HOME");
    for (const auto& written : section.free_disk) {
        const std::string item =
            written.text.starts_with("~/") && !home.empty() ? home + written.text.substr(1) : written.text;
        at_origin(written.origin, [&] {
            for (const fs::path pattern : Cleanup::parse(item, tool_cache).patterns) {
                if (!home.empty() && is_within(home, pattern.filename() == "*" ? pattern.parent_path() : pattern)) {
                    throw Error("rigup does not remove {}, which has your home folder", pattern.native());
                }
            }
        });
        if (!std::ranges::contains(free_disk, item)) {
            free_disk.push_back(item);
        }
    }

    spared = own_files();
    spared.append_range(std::vector{fs::current_path(), recipe_file.parent_path()});
    for (const fs::path folder : workspace_and_caches(variables)) {
        if (!folder.empty()) {
            spared.append_range(std::vector{fs::absolute(folder), under(root, fs::absolute(folder))});
        }
    }
    sort_unique(spared);
}

Strings Request::words() const {
    Strings all;
    const auto add = [&](std::string_view key, const std::string& value) {
        if (!value.empty()) {
            all.push_back(fmt::format("{}={}", key, value));
        }
    };
    add("root", root);
    for (const auto& item : free_disk) {
        add("free-disk", item);
    }
    add("tool-cache", tool_cache);
    add("min-free", min_free ? std::to_string(*min_free) : "");
    add("swap", swap ? std::to_string(*swap) : "");
    add("swap-dir", swap_folder);
    add("undo", undo ? "yes" : "");
    for (const auto& path : spared) {
        add("spare", path);
    }
    return all;
}

Request Request::from_words(const Strings& words) {
    Request request{.root = ""};
    for (const auto& word : words) {
        const auto [key, value] = cut(word, "=");
        if (key == "root") {
            request.root = checked_root(value);
        } else if (key == "free-disk") {
            request.free_disk.emplace_back(value);
        } else if (key == "tool-cache") {
            request.tool_cache = value;
        } else if ((key == "min-free" || key == "swap") && parse_size(value)) {
            (key == "swap" ? request.swap : request.min_free) = parse_size(value);
        } else if (key == "swap-dir" && value.starts_with('/')) {
            request.swap_folder = value;
        } else if (word == "undo=yes") {
            request.undo = true;
        } else if (key == "spare" && value.starts_with('/')) {
            request.spared.emplace_back(value);
        } else {
            throw Error("`{}` is no part of a request", word).as_usage();
        }
    }
    if (request.root.empty()) {
        throw Error("a request must name its root").as_usage();
    }
    return request;
}

fs::path checked_root(const fs::path& folder) {
    // An unset variable in a script must not come to mean this machine.
    if (!fs::is_directory(folder)) {
        throw Error("--root needs a folder, and `{}` is none", folder.native()).as_usage();
    }
    return fs::canonical(folder);
}

void become_root(const Strings& arguments, const Variables& variables) {
    Command sudo{{"sudo"}, variables};
    if (isatty(STDIN_FILENO) != 1) {
        sudo.arguments.emplace_back("-n");
    }
    sudo.arguments.push_back(own_binary());
    sudo.arguments.append_range(arguments);
    throw explain_errno(Error("this needs root, and sudo can't be run"), become_command(sudo))
        .with_hint("run it as root; nothing was changed");
}

} // namespace rigup::host
