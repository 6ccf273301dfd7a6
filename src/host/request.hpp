#pragma once

#include "base/machine.hpp"
#include "recipe/recipe.hpp"

namespace rigup::host {

/// All that `rigup host` is to do. It passes through sudo as plain words, so root reads no recipe, settings or
/// variables, and checks each word again.
struct Request {
    /// Has no link.
    fs::path root = "/";
    /// Names of clean-ups, and absolute paths.
    Strings free_disk;
    /// Empty for the usual folder.
    std::string tool_cache;
    std::optional<uint64_t> min_free;
    std::optional<uint64_t> swap;
    /// In the root; empty to let rigup choose.
    fs::path swap_folder;
    /// Only take back rigup's own swap.
    bool undo = false;
    std::vector<fs::path> spared;

    /// Takes the `host:` section on which `recipes` agree, and spares what their build and rigup need.
    void read(const std::vector<const Recipe*>& recipes, const fs::path& recipe_file, const Variables& variables);

    /// Each is `key=value`.
    Strings words() const;
    static Request from_words(const Strings& words);
};

/// Fails unless it is a folder.
fs::path checked_root(const fs::path& folder);

/// Becomes `sudo rigup ARGUMENTS`. With no terminal, sudo fails where it would ask for a password.
[[noreturn]] void become_root(const Strings& arguments, const Variables& variables);

} // namespace rigup::host
