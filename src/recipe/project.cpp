#include "recipe/project.hpp"

#include "recipe/reader.hpp"
#include "recipe/schema.hpp"
#include "recipe/shipped.hpp"

#include <set>

namespace rigup {
namespace {

constexpr size_t most_extended_files = 64;
constexpr uint64_t largest_project = 256 * mebibyte;

/// Merges a recipe and all that it extends, each file once, parents first.
class Ancestry {
public:
    /// Returns where the recipe is.
    fs::path add(const std::string& name, const fs::path& folder, const Origin& origin) {
        const fs::path file = (folder / name).lexically_normal();
        const StringMap shipped = shipped_recipes();
        const bool is_file = fs::exists(file) && !fs::is_directory(file);
        if (!is_file && !shipped.contains(name)) {
            const std::string near = suggestion(name, keys_of(shipped));
            throw origin.error("there is no recipe file {}, and no shipped recipe of that name", name)
                .with_hint(near.empty() ? "the shipped recipes are " + join(keys_of(shipped), ", ") : near);
        }
        const std::string identity = is_file ? fs::weakly_canonical(file).string() : name;
        if (open_.contains(identity)) {
            throw origin.error("`extends` goes in a circle, back to {}", name);
        }
        if (added_.size() >= most_extended_files) {
            throw origin.error("a recipe may extend at most {} files", most_extended_files);
        }
        if (added_.insert(identity).second) {
            Yaml recipe = is_file ? Yaml::load(file) : Yaml::parse(shipped.at(name), name);
            normalize_recipe(recipe);
            open_.insert(identity);
            for (const auto& parent : recipe["extends"].items) {
                add(parent.text, file.parent_path(), parent.origin);
            }
            open_.erase(identity);
            merge_recipe(merged_, std::move(recipe));
        }
        return is_file ? file : folder / (name + ".yaml");
    }

    Yaml take() { return std::move(merged_); }

private:
    Yaml merged_;
    std::set<std::string> added_;
    std::set<std::string> open_;
};

Error no_single_variant(Error error, const std::vector<const Recipe*>& recipes, const Project& project) {
    Strings lines;
    for (const Recipe* recipe : recipes) {
        lines.push_back("--variant " + selector_of(*recipe, project));
    }
    return std::move(error).with_hint("choose one of\n    " + join(lines, "\n    "));
}

} // namespace

std::optional<fs::path> Project::nearest_file() {
    for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
        for (const char* name : {"rigup.yaml", "rigup.yml"}) {
            if (fs::exists(folder / name)) {
                return folder / name;
            }
        }
        if (!folder.has_relative_path()) {
            return std::nullopt;
        }
    }
}

Project Project::load(const std::string& name, const Strings& overrides, const Variables& variables) {
    const std::optional<fs::path> chosen = name.empty() ? nearest_file() : name;
    if (!chosen) {
        throw Error("there is no rigup.yaml in {} or above it", fs::current_path().string())
            .with_hint("`rigup init` writes one, and -f names another file");
    }
    Ancestry ancestry;
    const fs::path file = ancestry.add(*chosen, fs::current_path(), {});
    return expand(file, ancestry.take(), overrides, variables);
}

Project Project::expand(const fs::path& file, Yaml common, const Strings& overrides, const Variables& variables) {
    Project project{.file = file};
    const auto apply_overrides = [&](Yaml& recipe) {
        for (const auto& assignment : overrides) {
            override_key(recipe, assignment);
        }
    };
    apply_overrides(common);
    const auto targets = expand_matrix(common);
    const Strings keys = matrix_keys(targets);
    const std::vector<Yaml> conditionals = common["when"].items;
    const size_t conditionals_size = expanded_size(common["when"]);
    std::erase_if(common.items, [](const Yaml& item) { return item.key == "when" || item.key == "matrix"; });
    if (targets.size() * (expanded_size(common) + conditionals_size) > largest_project) {
        throw Error("{} is too large for its {}", project.file.string(), counted(targets.size(), "variant"))
            .because(fmt::format("together they may take {}", format_bytes(largest_project)));
    }
    for (const auto& target : targets) {
        Yaml merged = common;
        for (const auto& conditional : conditionals) {
            if (applies_to(conditional, target, keys)) {
                Yaml overlay = conditional;
                std::erase_if(overlay.items, [](auto& item) { return item.key == "platform" || item.key == "matrix"; });
                merge_recipe(merged, std::move(overlay));
            }
        }
        // The command line has the last word, also over `when`.
        apply_overrides(merged);
        project.recipes.push_back(RecipeReader(target, keys, variables, project.file.parent_path()).read(merged));
    }
    return project;
}

StringMap Project::addresses() const {
    StringMap all;
    for (const auto& recipe : recipes) {
        all.insert_range(recipe.addresses);
    }
    return all;
}

std::string selector_of(const Recipe& recipe, const Project& project) {
    Strings pairs;
    for (const auto& [key, value] : recipe.variant) {
        pairs.push_back(fmt::format("{}={}", key, value));
    }
    if (pairs.empty() ||
        !std::ranges::all_of(project.recipes, [&](const Recipe& other) { return other.platform == recipe.platform; })) {
        pairs.push_back(fmt::format("platform={}", recipe.platform.name));
    }
    return join(pairs, ",");
}

std::vector<const Recipe*> Selection::all(const Project& project) const {
    StringMap wanted;
    if (!platform.empty() && platform != "all") {
        wanted["platform"] = platform;
    }
    for (const auto& text : variants) {
        std::string key;
        for (const auto& pair : split(text, ",")) {
            if (pair.contains('=')) {
                key = lowercase(trim(cut(pair, "=").first));
                wanted[key] = trim(cut(pair, "=").second);
            } else if (!key.empty()) {
                wanted[key] += "," + pair;
            } else {
                throw Error("--variant takes KEY=VALUE[,KEY=VALUE], and not `{}`", text).as_usage();
            }
        }
    }
    const auto named_platform = wanted.extract("platform");
    std::vector<const Recipe*> everything;
    std::vector<const Recipe*> matching;
    for (const auto& recipe : project.recipes) {
        everything.push_back(&recipe);
        if ((!named_platform || Platform::parse(named_platform.mapped()) == recipe.platform) &&
            std::ranges::includes(recipe.variant, wanted)) {
            matching.push_back(&recipe);
        }
    }
    if (matching.empty() && wanted.empty()) {
        throw Error("the recipe is not for {}", named_platform.mapped())
            .with_hint("add it to the recipe's `platforms`");
    }
    if (matching.empty()) {
        throw no_single_variant(Error("the recipe has no variant {}", join(variants, ",")), everything, project);
    }
    // A row that `include` extended must not hide the row that was named in full.
    const auto is_exact = [&](const Recipe* recipe) { return recipe->variant == wanted; };
    if (!wanted.empty() && std::ranges::any_of(matching, is_exact)) {
        std::erase_if(matching, std::not_fn(is_exact));
    }
    return matching;
}

const Recipe& Selection::one(const Project& project) const {
    auto recipes = all(project);
    const auto is_foreign = [host = Platform::host()](const Recipe* recipe) { return recipe->platform != host; };
    if (!std::ranges::all_of(recipes, is_foreign)) {
        std::erase_if(recipes, is_foreign);
    }
    if (recipes.size() > 1) {
        throw no_single_variant(Error("this command needs one variant, and there are {}", recipes.size()), recipes,
                                project);
    }
    return *recipes.front();
}

std::vector<const Recipe*> Selection::one_for_each_linux(const Project& project) const {
    std::set<Platform> platforms;
    for (const Recipe* recipe : all(project)) {
        if (recipe->platform.is_linux()) {
            platforms.insert(recipe->platform);
        }
    }
    if (platforms.empty()) {
        throw Error("the recipe has no Linux platform");
    }
    std::vector<const Recipe*> recipes;
    recipes.reserve(platforms.size());
    for (const auto& each : platforms) {
        recipes.push_back(&Selection{std::string(each.name), variants}.one(project));
    }
    return recipes;
}

} // namespace rigup
