#pragma once

#include "base/machine.hpp"
#include "recipe/recipe.hpp"

namespace rigup {

/// A recipe file, and what it says for each of its platforms and variants.
struct Project {
    /// For a shipped recipe, where it would be if it were in the current folder.
    fs::path file;
    std::vector<Recipe> recipes;

    /// `name` is a file, a shipped recipe, or empty for the nearest rigup.yaml. `overrides` are those of --set.
    static Project load(const std::string& name, const Strings& overrides, const Variables& variables);

    /// From a normalized recipe that has been merged with those it extends.
    static Project expand(const fs::path& file, Yaml common, const Strings& overrides, const Variables& variables);
    /// The rigup.yaml in the current folder or the nearest above it.
    static std::optional<fs::path> nearest_file();

    fs::path lock_file() const { return fs::path(file).replace_extension(".lock"); }
    StringMap addresses() const;
};

/// What --platform and --variant ask for.
struct Selection {
    std::string platform;
    Strings variants;

    /// Fails when there is none.
    std::vector<const Recipe*> all(const Project& project) const;
    /// Prefers this machine's platform. Fails, listing them, when several are left.
    const Recipe& one(const Project& project) const;
    /// The same for each Linux platform.
    std::vector<const Recipe*> one_for_each_linux(const Project& project) const;
};

/// What --variant takes to choose `recipe` alone.
std::string selector_of(const Recipe& recipe, const Project& project);

} // namespace rigup
