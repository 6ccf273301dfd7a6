// A job's matrix, by the same rules as a recipe's. That one knows only text, so each value goes through it as JSON.
#include "import/job.hpp"
#include "recipe/matrix.hpp"

namespace rigup::importing {
namespace {

/// Not a recipe's own `platform`, and no dots, which would stand for nesting.
std::string matrix_key(const std::string& key) {
    const std::string lower = replace_all(lowercase(key), ".", "\xc2\xb7");
    return lower == "platform" ? "platform " : lower;
}

/// The first letter says how to read the rest. 12 and '12' must match in `exclude`.
Yaml encoded(const Value& value, const Origin& origin) {
    Yaml node{.type = Yaml::Type::text, .key = matrix_key(value.key), .origin = origin};
    if (value.type == Value::Type::map && !value.items.empty()) {
        node.type = Yaml::Type::map;
        for (const auto& item : value.items) {
            node.items.push_back(encoded(item, origin));
        }
    } else if (value.type == Value::Type::text || (value.type == Value::Type::number && value.text != "0")) {
        node.text = "t" + value.text;
    } else {
        node.text = is_known(value.json()) ? "j" + value.json() : "t" + unknown(source_of(value.json()));
    }
    return node;
}

void put_nested(Value& map, std::string_view dotted, Value value) {
    const auto [first, rest] = cut(dotted, ".");
    const std::string key = replace_all(trim(first), "\xc2\xb7", ".");
    Value inner = map.at(key);
    rest.empty() ? void(inner = std::move(value)) : put_nested(inner, rest, std::move(value));
    map.put(key, std::move(inner));
}

void collect_keys(const Yaml& node, const std::string& prefix, Strings& keys) {
    for (const auto& item : node.items) {
        const bool is_named =
            node.type == Yaml::Type::map && !(prefix.empty() && is_among(item.key, "include exclude"));
        const std::string key = !is_named ? prefix : prefix.empty() ? item.key : prefix + "." + item.key;
        if (item.type != Yaml::Type::text) {
            collect_keys(item, key, keys);
        } else if (!std::ranges::contains(keys, key)) {
            keys.push_back(key);
        }
        if (keys.size() > 128) {
            throw node.origin.error("the matrix has more than the limit of 128 keys");
        }
    }
}

} // namespace

std::vector<Workflow::MatrixRow> Workflow::rows_of(const Yaml& job, const Value& contexts) const {
    const Yaml& written = job["strategy"]["matrix"];
    const Value matrix = document_.value(written, contexts);
    if (written.is_null()) {
        return {{}};
    }
    Yaml recipe{.type = Yaml::Type::map};
    Yaml& axes = recipe.items.emplace_back(Yaml{.type = Yaml::Type::map, .key = "matrix", .origin = written.origin});
    for (const auto& axis : matrix.type == Value::Type::map ? matrix.items : std::vector{matrix}) {
        const Origin& origin = written[axis.key].is_null() ? written.origin : written[axis.key].origin;
        if (axis.is_unknown() || matrix.type != Value::Type::map) {
            throw origin.error("the matrix can't be evaluated")
                .because(axis.is_unknown() ? "it depends on " + printable(source_of(axis.text)) : "it is not a map")
                .with_hint("give inputs with --input NAME=VALUE, or write the values into a copy of the workflow");
        }
        Yaml& list =
            axes.items.emplace_back(Yaml{.type = Yaml::Type::list, .key = matrix_key(axis.key), .origin = origin});
        for (const auto& value :
             axis.type == Value::Type::list || axis.type == Value::Type::null ? axis.items : std::vector{axis}) {
            list.items.push_back(encoded(value, origin));
        }
    }
    Strings keys;
    collect_keys(axes, "", keys);
    checkout_.spend(most_rows * matrix.json().size() / 4, written.origin);
    const auto targets = expand_matrix(recipe);
    if (targets.size() > most_rows) {
        throw written.origin.error("the matrix has {} rows, and GitHub's limit is {}", targets.size(), most_rows);
    }
    std::vector<MatrixRow> rows;
    for (const auto& target : targets) {
        MatrixRow& row = rows.emplace_back();
        for (const auto& key : keys) {
            if (const std::string text = value_of(target.variant, key); !text.empty()) {
                Value value = text.starts_with('t') ? Value::of(text.substr(1))
                                                    : Value::from_json(text.substr(1)).value_or(Value());
                std::string name = (is_among(trim(key), "platform variant") ? "job-" : "") + replace_all(key, " ", "");
                std::ranges::replace_if(name, [](char c) { return !is_word_character(c) && c != '.'; }, '-');
                row.variant.emplace_back(name, value.is_scalar() ? value.text : join(value.texts(), " "));
                put_nested(row.values, key, std::move(value));
            }
        }
    }
    return rows;
}

} // namespace rigup::importing
