// environment.yml and requirements.txt, read as if the recipe had said what they say.

#include "recipe/reader.hpp"

namespace rigup {
namespace {

constexpr int deepest_include = 8;
constexpr size_t most_requirement_files = 256;

fs::path existing_file(const fs::path& path, const Origin& origin) {
    if (!fs::is_regular_file(path)) {
        throw origin.error("there is no file {}", path.string());
    }
    return path;
}

/// Drops the comment, and rewrites pip's `${NAME}` as an expression.
std::string clean_requirement_line(std::string_view line) {
    const std::string spaced = replace_all(line, "\t", " ");
    std::string_view rest = trim(spaced).starts_with('#') ? "" : trim(cut(spaced, " #").first);
    std::string result;
    while (rest.contains("${")) {
        const auto [before, inside] = cut(rest, "${");
        const auto [name, after] = cut(inside, "}");
        const bool is_variable = is_identifier(name) && inside.contains('}');
        result.append(before).append(is_variable ? fmt::format("${{{{ env.{} }}}}", name) : "${");
        rest = is_variable ? after : inside;
    }
    return result.append(rest);
}

} // namespace

void RecipeReader::read_environment_file(const Yaml& name) {
    const Yaml file = Yaml::load(existing_file(path(name), name.origin));
    const Strings known{"name", "channels", "dependencies", "variables", "prefix", "platforms", "category"};
    if (file.type != Yaml::Type::map) {
        throw name.origin.error("{} is not an environment file: it has no `dependencies`", name.text);
    }
    for (const auto& section : file.items) {
        const std::string key = lowercase(section.key);
        if (!std::ranges::contains(known, key)) {
            throw section.origin.error("unknown key `{}`", section.key).with_hint(suggestion_or_list(key, known));
        }
        if (key == "variables") {
            read_env(section);
        } else if (key == "channels") {
            for (const auto& channel_name : section.texts()) {
                if (channel_name != "nodefaults") {
                    recipe_.conda.channels.push_back(channel({.text = channel_name, .origin = section.origin}));
                }
            }
        } else if (key == "dependencies") {
            if (section.type != Yaml::Type::list && !section.is_null()) {
                throw section.origin.error("`dependencies` takes a list");
            }
            for (const auto& dependency : specs_in(section)) {
                if (dependency.items.empty()) {
                    add_conda_package(dependency, "conda.file");
                    continue;
                }
                if (dependency.items.size() != 1 || lowercase(dependency.items.front().key) != "pip") {
                    throw dependency.origin.error("a dependency is a package, or `pip:` with a list");
                }
                for (const auto& line : dependency.items.front().texts()) {
                    read_requirement_line({.text = clean_requirement_line(line), .origin = dependency.origin},
                                          recipe_.pip.packages, 0);
                }
            }
        }
    }
}

void RecipeReader::read_requirements_file(const Yaml& name, WrittenList& list, int depth) {
    if (depth > deepest_include) {
        throw name.origin.error("requirements files include each other more than {} deep, or in a circle",
                                deepest_include);
    }
    if (++requirement_files_ > most_requirement_files) {
        throw name.origin.error("requirements files include more than {} files", most_requirement_files);
    }
    const auto file = std::make_shared<const fs::path>(existing_file(path(name), name.origin));
    const std::string content = read_file(*file, 16 * mebibyte);
    if (content.contains('\0')) {
        throw Origin{file}.error("this is not UTF-8 text").with_hint("save it as UTF-8, not UTF-16");
    }
    Yaml line{.origin = {file, 1}};
    int number = 0;
    for (const auto& physical : lines_of(content + "\n\n")) {
        ++number;
        line.text += clean_requirement_line(physical);
        if (line.text.ends_with('\\')) {
            line.text.back() = ' ';
            continue;
        }
        read_requirement_line(line, list, depth);
        line = {.origin = {file, number + 1}};
        if (list.size() > 100'000) {
            throw name.origin.error("there are more than 100000 requirements");
        }
    }
}

void RecipeReader::read_requirement_line(const Yaml& line, WrittenList& list, int depth) {
    const std::string_view whole = trim(line.text);
    if (!whole.starts_with('-')) {
        if (whole.starts_with('.') && !whole.ends_with(".whl")) {
            throw line.origin.error("`{}` is a local project, which can't be locked", whole)
                .with_hint("install it in the build, with `rigup run -- pip install`");
        }
        add_requirement(line, "pip.requirements", list);
        return;
    }
    const size_t option_size = whole.starts_with("--") ? std::min(whole.find_first_of(" ="), whole.size()) : 2;
    const std::string_view option = whole.substr(0, option_size);
    const Yaml value{.text = std::string(trim(whole.substr(option.size()), " =\"'")), .origin = line.origin};
    Recipe::Pip& pip = recipe_.pip;
    if (option == "-r" || option == "--requirement") {
        read_requirements_file(value, list, depth + 1);
    } else if (option == "-c" || option == "--constraint") {
        read_requirements_file(value, pip.constraints, depth + 1);
    } else if (option == "-i" || option == "--index-url") {
        pip.index = address(value);
    } else if (option == "--extra-index-url") {
        pip.extra_indexes.push_back(address(value));
    } else if (option == "-f" || option == "--find-links") {
        pip.find_links.push_back(address(value));
    } else if (option == "--pre") {
        pip.allow_prereleases = true;
    } else if (option != "--only-binary" && option != "--prefer-binary" && option != "--require-hashes") {
        throw line.origin.error("the option {} can't be used in a locked toolchain", option)
            .with_hint(option == "--no-binary" ? "name the package under `pip.allow-source`" : "");
    }
}

} // namespace rigup
