#include "import/recipe_text.hpp"

#include "import/partial.hpp"
#include "recipe/project.hpp"
#include "recipe/schema.hpp"

namespace rigup::importing {
namespace {

using Entries = std::vector<Outline::Entry>;

constexpr size_t widest_line = 100;
constexpr std::string_view keys_in_order =
    "name base python gcc cuda.version cuda.packages cuda.arch cuda.from rocm.version rocm.packages rocm.arch "
    "torch.version torch.backend torch.channel torch.from torch.with conda.channels conda.packages conda.file "
    "pip.packages pip.requirements pip.index pip.extra-indexes pip.find-links pip.allow-source apt.packages apt.repos "
    "dnf.packages dnf.modules dnf.repos archives env host.free-disk host.swap build.run build.workdir build.timeout";
constexpr std::string_view short_forms = "*.version conda.packages pip.packages apt.packages dnf.packages build.run";
constexpr std::string_view whole_lists = "*.arch conda.channels pip.extra-indexes pip.find-links";
/// Their items are written out already.
constexpr std::string_view lists_of_maps = "*.repos archives";

std::string flow_list(const Strings& items) {
    Strings written;
    for (const auto& item : items) {
        written.push_back(yaml_text(item, true));
    }
    return "[" + join(written, ", ") + "]";
}

class RecipeWriter {
public:
    explicit RecipeWriter(const Origin& source) : source_(source) {}

    void matrix(const Outline& outline) {
        const Strings& platforms = outline.axes.front().second;
        if (platforms != Strings{"linux-x86_64"}) {
            text_ += "platforms: " + flow_list(platforms) + "\n";
        }
        if (outline.axes.size() == 1) {
            return;
        }
        text_ += "matrix:\n";
        for (const auto& [key, values] : outline.axes) {
            if (outline.include.empty() && key != "platform") {
                list("  ", key, values, false, "");
            }
        }
        Strings rows;
        for (const auto& variant : outline.include.empty() ? outline.exclude : outline.include) {
            Strings pairs;
            for (const auto& [key, values] : outline.axes) {
                if (outline.include.empty() ? variant.contains(key) : !value_of(variant, key).empty()) {
                    pairs.push_back(yaml_text(key, true) + ": " + yaml_text(variant.at(key), true));
                }
            }
            rows.push_back("{" + join(pairs, ", ") + "}");
        }
        if (!rows.empty()) {
            list("  ", outline.include.empty() ? "exclude" : "include", rows, true, "");
        }
        text_ += "\n";
    }

    void entries(const Entries& all, const std::string& indent) {
        const Strings order = split(keys_in_order, " ");
        std::map<size_t, Entries> by_key;
        StringMap keys_in_section;
        for (const auto& entry : all) {
            const std::string& key = entry.name.first;
            const size_t rank = std::ranges::find(order, key.starts_with("env.") ? "env" : key) - order.begin();
            by_key[rank].push_back(entry);
            std::string& only = keys_in_section.try_emplace(std::string(cut(key, ".").first), key).first->second;
            only = only == key ? key : "";
        }
        std::string open;
        for (const auto& [rank, same] : by_key) {
            const std::string& key = same.front().name.first;
            const std::string section(cut(key, ".").first);
            if (key == section || (section != "env" && is_among(keys_in_section.at(section), short_forms))) {
                field(indent, section, same);
                continue;
            }
            if (std::exchange(open, section) != section) {
                text_ += indent + section + ":\n";
            }
            if (section != "env") {
                field(indent + "  ", cut(key, ".").second, same);
                continue;
            }
            for (const auto& variable : same) {
                line(fmt::format("{}  {}: {}", indent, yaml_text(variable.name.first.substr(4), false),
                                 yaml_text(variable.value, false)),
                     sources({variable}));
            }
        }
    }

    void conditionals(const Outline& outline) {
        text_ += outline.when.empty() ? "" : "\nwhen:\n";
        for (const auto& [condition, overlay] : outline.when) {
            Strings lines;
            Strings tests;
            for (const auto& [key, values] : condition) {
                const std::string written = values.size() == 1 ? yaml_text(values.front(), true) : flow_list(values);
                (key == "platform" ? lines : tests).push_back(yaml_text(key, true) + ": " + written);
            }
            if (!tests.empty()) {
                lines.push_back("matrix: {" + join(tests, ", ") + "}");
            }
            text_ += "  - " + join(lines, "\n    ") + "\n";
            entries(overlay, "    ");
        }
    }

    std::string take() { return std::move(text_); }

private:
    std::string sources(const Entries& same) const {
        Strings places;
        for (const auto& entry : same) {
            const bool is_repeat = &entry != same.data() && (&entry - 1)->origin.line == entry.origin.line;
            if (entry.origin.file && !is_repeat && places.size() < 5) {
                const std::string place = place_of(entry.origin, source_);
                if (!std::ranges::contains(places, place)) {
                    places.push_back(place);
                }
            }
        }
        for (size_t at = places.size(); at > 1; --at) {
            const size_t number = places[at - 1].find_last_of(" :") + 1;
            if (places[at - 2].starts_with(places[at - 1].substr(0, number))) {
                places[at - 1].erase(0, number);
            }
        }
        return join(places, ", ");
    }

    void line(const std::string& text, const std::string& comment) {
        text_ += comment.empty() ? text + "\n" : fmt::format("{:<46}  # {}\n", text, comment);
    }

    void list(const std::string& indent, std::string_view key, const Strings& items, bool are_maps,
              const std::string& comment) {
        const std::string start = indent + yaml_text(key, false) + ":";
        if (const std::string flow = start + " " + flow_list(items); !are_maps && flow.size() <= widest_line) {
            line(flow, comment);
            return;
        }
        line(start, comment);
        for (const auto& item : items) {
            text_ += indent + "  - " + (are_maps ? item : yaml_text(item, false)) + "\n";
        }
    }

    void field(const std::string& indent, std::string_view key, const Entries& same) {
        const Outline::Entry& first = same.front();
        if (first.name.second.empty() && !is_among(first.name.first, whole_lists)) {
            line(fmt::format("{}{}: {}", indent, key, yaml_text(first.value, false)), sources(same));
            return;
        }
        Strings items;
        for (const auto& entry : same) {
            items.append_range(split(entry.value, "\n"));
        }
        list(indent, key, items, is_among(first.name.first, lists_of_maps), sources(same));
    }

    const Origin& source_;
    std::string text_;
};

} // namespace

std::string yaml_text(std::string_view text, bool in_flow) {
    const std::string_view allowed = in_flow ? " ./+-=<>*~" : " ./+-=<>*~${}:,;@()[]!";
    const bool starts_well =
        !text.empty() && (is_word_character(text.front()) || (std::string_view("./$").contains(text.front())));
    if (starts_well && !text.ends_with(' ') && !text.ends_with(':') && !text.contains(": ") &&
        lowercase(text) != "null" &&
        std::ranges::all_of(text, [&](char c) { return is_word_character(c) || allowed.contains(c); })) {
        return std::string(text);
    }
    std::string quoted = "\"";
    for (const char c : text) {
        quoted += c == '"' || c == '\\'                ? std::string{'\\', c}
                  : c == '\n'                          ? "\\n"
                  : (c >= 0 && c < ' ') || c == '\x7f' ? fmt::format("\\x{:02x}", static_cast<int>(c))
                                                       : std::string(1, c);
    }
    return quoted + '"';
}

std::string place_of(const Origin& origin, const Origin& source) {
    const bool is_elsewhere = origin.file && source.file && *origin.file != *source.file;
    return is_elsewhere ? printable(origin.describe()) : fmt::format("line {}", origin.line);
}

std::string recipe_text(const Outline& outline, const Origin& source) {
    RecipeWriter writer(source);
    writer.matrix(outline);
    writer.entries(outline.common, "");
    writer.conditionals(outline);
    return writer.take();
}

std::vector<Recipe> load_recipe_text(std::string_view text, const fs::path& file) {
    Yaml whole = Yaml::parse(text, file);
    normalize_recipe(whole);
    return Project::expand(file, std::move(whole), {}, {}).recipes;
}

} // namespace rigup::importing
