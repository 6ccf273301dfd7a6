#include "recipe/matrix.hpp"

#include "base/request.hpp"
#include "base/version_spec.hpp"

#include <set>

namespace rigup {
namespace {

constexpr size_t most_variants = 4096;
constexpr size_t most_keys = 64;
constexpr size_t longest_pair = 1024;

using Row = StringMap;

Platform platform_at(const Yaml& value) {
    return at_origin(value.origin, [&] { return Platform::parse(value.text); });
}

/// A map such as `cuda: {version: 12.9}` gives the key `cuda.version`.
void flatten(const std::string& key, const Yaml& value, Row& row) {
    if (value.type == Yaml::Type::list) {
        throw value.origin.error("a value of the matrix can't be a list");
    }
    if (value.type != Yaml::Type::map) {
        row[key] = key == "platform" ? platform_at(value).name : value.text;
    }
    if (row.size() > most_keys || key.size() + value.text.size() > longest_pair) {
        throw value.origin.error("a variant of the matrix may have {} keys, each of {} bytes with its value", most_keys,
                                 longest_pair);
    }
    for (const auto& item : value.items) {
        flatten((key.empty() ? "" : key + ".") + lowercase(item.key), item, row);
    }
}

std::vector<std::pair<Row, Origin>> rows_in(const Yaml& list) {
    std::vector<std::pair<Row, Origin>> rows;
    for (const auto& item : list.items) {
        if (list.type != Yaml::Type::list || item.type != Yaml::Type::map) {
            throw item.origin.error("`{}` takes a list of maps, such as [{{py: 3.12}}]", list.key);
        }
        flatten("", item, rows.emplace_back(Row(), item.origin).first);
    }
    return rows;
}

void check_size(size_t rows, const Origin& origin) {
    if (rows > most_variants) {
        throw origin.error("the matrix has more than the limit of {} variants", most_variants);
    }
}

std::vector<Row> cross(const std::vector<Row>& rows, const std::string& key, const Yaml& axis) {
    const std::vector<Yaml> values = axis.type == Yaml::Type::list ? axis.items : std::vector{axis};
    if (values.empty() || axis.is_null()) {
        throw axis.origin.error("`{}` has no values", axis.key);
    }
    check_size(rows.size() * values.size(), axis.origin);
    std::vector<Row> product;
    for (const auto& row : rows) {
        for (const auto& value : values) {
            flatten(key, value, product.emplace_back(row));
        }
    }
    return product;
}

void require_key(const std::string& key, const Strings& known, const Origin& origin) {
    if (!std::ranges::contains(known, key)) {
        throw origin.error("the matrix has no key `{}`", key)
            .with_hint(known.empty() ? "" : suggestion_or_list(key, known));
    }
}

void exclude(std::vector<Row>& rows, const Yaml& list, const Strings& axes) {
    for (const auto& [unwanted, origin] : rows_in(list)) {
        for (const auto& key : keys_of(unwanted)) {
            require_key(key, axes, origin);
        }
        std::erase_if(rows, [&](const Row& row) { return std::ranges::includes(row, unwanted); });
    }
}

/// An entry extends each row whose own values it would not change, and otherwise becomes a row.
void include(std::vector<Row>& rows, const Yaml& list, const Strings& axes) {
    const size_t original_rows = rows.size();
    for (const auto& [extra, origin] : rows_in(list)) {
        bool was_used = false;
        for (Row& row : std::span(rows).first(original_rows)) {
            if (std::ranges::all_of(extra, [&](const auto& pair) {
                    return !std::ranges::contains(axes, pair.first) || value_of(row, pair.first) == pair.second;
                })) {
                Row extended = extra;
                extended.merge(row);
                row = std::move(extended);
                was_used = true;
            }
        }
        if (!was_used) {
            rows.push_back(extra);
            check_size(rows.size(), origin);
        }
    }
}

bool value_matches(const std::string& value, const std::string& condition) {
    if (condition.find_first_of("<>=!~*") == std::string::npos) {
        return lowercase(value) == lowercase(condition);
    }
    const VersionSpec spec(condition);
    const auto version = Version::try_parse(value);
    // Words such as `cpu` are versions to conda, but lie in no range that a user means.
    return version && (is_digit(value.front()) || !condition.contains('<')) && spec.matches(*version, value);
}

} // namespace

std::vector<Target> expand_matrix(const Yaml& recipe) {
    Yaml platforms = recipe["platforms"];
    if (platforms.is_null()) {
        platforms = {.type = Yaml::Type::text, .text = "linux-x86_64"};
    }
    const Yaml& matrix = recipe["matrix"];
    std::vector<Row> rows{{}};
    Yaml excluded;
    Yaml included;
    for (const auto& axis : matrix.items) {
        if (const std::string key = lowercase(axis.key); key == "exclude" || key == "include") {
            (key == "exclude" ? excluded : included) = axis;
        } else {
            rows = cross(rows, key, axis);
        }
    }
    if (rows.front().empty() && !included.items.empty()) {
        rows.clear();
    } else if (!rows.front().contains("platform")) {
        rows = cross(rows, "platform", platforms);
    }
    Strings axes;
    for (const auto& row : rows) {
        axes.append_range(keys_of(row));
    }
    sort_unique(axes);
    exclude(rows, excluded, axes);
    include(rows, included, axes);

    std::vector<Target> targets;
    std::set<Target> seen;
    for (const auto& row : rows) {
        for (auto& placed : row.contains("platform") ? std::vector{row} : cross({row}, "platform", platforms)) {
            Target target{Platform::parse(placed.extract("platform").mapped()), std::move(placed)};
            if (seen.insert(target).second) {
                targets.push_back(std::move(target));
                check_size(targets.size(), matrix.origin);
            }
        }
    }
    if (targets.empty()) {
        throw matrix.origin.error("the matrix excludes every variant");
    }
    return targets;
}

Strings matrix_keys(const std::vector<Target>& targets) {
    Strings keys{"platform"};
    for (const auto& target : targets) {
        keys.append_range(keys_of(target.variant));
    }
    sort_unique(keys);
    return keys;
}

bool applies_to(const Yaml& conditional, const Target& target, const Strings& known_keys) {
    const auto& platforms = conditional["platform"].items;
    bool applies = platforms.empty();
    for (const auto& platform : platforms) {
        const std::string system = lowercase(platform.text);
        const bool is_system = system == "linux" || system == "macos" || system == "windows";
        applies |= is_system ? target.platform.name.starts_with(system) : platform_at(platform) == target.platform;
    }
    for (const auto& condition : conditional["matrix"].items) {
        const std::string key = lowercase(condition.key);
        require_key(key, known_keys, condition.origin);
        const std::string value = key == "platform" ? std::string(target.platform.name) : value_of(target.variant, key);
        const Strings choices = condition.texts();
        applies &= at_origin(condition.origin, [&] {
            return std::ranges::any_of(choices, [&](const auto& choice) { return value_matches(value, choice); });
        });
    }
    return applies;
}

} // namespace rigup
