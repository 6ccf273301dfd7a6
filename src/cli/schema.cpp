// The recipe's fields as a JSON Schema. Editors read unquoted values as numbers and booleans, which rigup takes as
// text.
#include "base/platform.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "recipe/fields.hpp"

namespace rigup::cli {
namespace {

Json schema_ref(std::string_view name) {
    return {{"$ref", "#/definitions/" + std::string(name)}};
}

Json of_type(const Strings& types) {
    return {{"type", types}};
}

Json text_like(const std::string& pattern) {
    return {{"type", "string"}, {"pattern", pattern}};
}

Json any_of(const std::vector<Json>& choices) {
    return {{"anyOf", choices}};
}

Json list_of(const Json& item) {
    return {{"type", "array"}, {"items", item}};
}

Json map_of(const Json& value) {
    return {{"type", Strings{"object", "null"}}, {"additionalProperties", value}};
}

Json one_or_several(const Json& item) {
    return any_of({item, list_of(item)});
}

/// What a kind of value may be besides a field's words.
std::vector<Json> spellings_of(Values values) {
    const std::string number = R"(\d+(\.\d*)? *)";
    switch (values) {
    // 12.0 and 12 are the same number here, though only the first is a release.
    case Values::release: return {of_type({"number"}), text_like(R"(^\d+(\.\d+)+$)")};
    case Values::flag: return {{{"enum", Json::array({true, false, "true", "false", "yes", "no"})}}};
    case Values::size: return {text_like("^" + number + "([bB]|[kmgtKMGT][iI]?[bB]?)$")};
    case Values::duration:
        return {text_like("^(" + number + "(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) *)+$")};
    case Values::count: return {{{"type", "integer"}, {"minimum", 0}}, text_like(R"(^\d+$)")};
    case Values::priority:
        return {{{"type", "integer"}, {"minimum", 1}, {"maximum", 10'000}}, text_like(R"(^([1-9]\d{0,3}|10000)$)")};
    case Values::sha256: return {text_like("^(sha256:)?[0-9a-fA-F]{64}$")};
    case Values::absolute_path: return {text_like("^/+[^/]")};
    default: return {};
    }
}

Json value_schema(const Field& field) {
    if (field.values == Values::any) {
        return schema_ref("text");
    }
    std::vector<Json> choices = spellings_of(field.values);
    if (!field.words.empty()) {
        Json words = split(field.words, " ");
        if (field.words.ends_with('0')) {
            words.push_back(0);
        }
        choices.push_back({{"enum", words}});
    }
    choices.push_back(schema_ref(field.values == Values::platform ? "platform" : "unset-or-expression"));
    return any_of(choices);
}

Json table_schema(const Field& field) {
    if (field.values == Values::conditions) {
        return map_of(schema_ref("texts"));
    }
    if (field.values != Values::axes) {
        Json table = map_of(schema_ref("text"));
        if (field.values == Values::variables) {
            table["propertyNames"] = {{"pattern", "^[A-Za-z_][A-Za-z0-9_]*$"}};
        }
        return table;
    }
    Json axis = one_or_several(schema_ref("matrix-value"));
    axis["not"] = {{"enum", Json::array({nullptr, Json::array()})}};
    const Json row{{"type", "object"}, {"additionalProperties", schema_ref("matrix-value")}};
    const auto rows = [&](const char* description) {
        return Json{{"description", description}, {"type", Strings{"array", "null"}}, {"items", row}};
    };
    Json table = map_of(axis);
    table["properties"] = {{"platform", one_or_several(schema_ref("platform"))},
                           {"include", rows("Values to add to the variants that match, or further variants.")},
                           {"exclude", rows("Variants to leave out.")}};
    return table;
}

Json shape_schema(const Field& field);
Json field_schema(const Field& field);

/// `shared` has the keys that are defined once, for a recipe and for its `when`.
Json section_schema(const Field& section, const Strings& shared = {}) {
    Json schema{{"type", Strings{"object", "null"}}, {"additionalProperties", false}};
    for (const auto& field : section.fields) {
        schema["properties"][field.key] =
            std::ranges::contains(shared, field.key) ? schema_ref(field.key) : field_schema(field);
    }
    if (section.short_form.empty()) {
        return schema;
    }
    if (section.shape == Shape::sections) {
        schema["required"].push_back(section.short_form);
        schema["properties"][section.short_form]["not"] = of_type({"null"});
    }
    return any_of({schema, shape_schema(*std::ranges::find(section.fields, section.short_form, &Field::key))});
}

Json shape_schema(const Field& field) {
    switch (field.shape) {
    case Shape::text: return value_schema(field);
    case Shape::list:
    case Shape::packages:
        return field.values == Values::any ? schema_ref("texts") : one_or_several(value_schema(field));
    case Shape::section: return section_schema(field);
    case Shape::sections: return one_or_several(section_schema(field));
    case Shape::table: return table_schema(field);
    case Shape::conditionals: return one_or_several(schema_ref("conditional"));
    }
    std::unreachable();
}

Json field_schema(const Field& field) {
    const Json shape = shape_schema(field);
    Json schema{{"description", field.description}};
    // Draft 7 ignores whatever stands beside a $ref.
    schema.update(shape.contains("$ref") ? Json{{"allOf", Json::array({shape})}} : shape);
    return schema;
}

Json platform_schema() {
    Strings spellings = split(platform_names, " ");
    for (const auto& name : Strings(spellings)) {
        spellings.emplace_back(Platform::parse(name).conda_subdir);
    }
    spellings.append_range(split("linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64", " "));
    sort_unique(spellings);
    Json names = spellings;
    names.push_back(nullptr);
    return {{"enum", names}};
}

Json recipe_json_schema() {
    const Field& recipe = recipe_fields();
    Json definitions{{"text", of_type({"string", "number", "boolean", "null"})},
                     {"texts", one_or_several(schema_ref("text"))},
                     {"unset-or-expression", {{"type", Strings{"string", "null"}}, {"pattern", R"(^$|\$\{\{.*\}\})"}}},
                     {"platform", platform_schema()},
                     {"matrix-value", any_of({schema_ref("text"), map_of(schema_ref("matrix-value"))})}};
    Strings shared;
    for (const auto& field : conditional_fields().fields) {
        if (field.key != "platform" && field.key != "matrix") {
            definitions[shared.emplace_back(field.key)] = field_schema(field);
        }
    }
    Json& conditional = definitions["conditional"] = section_schema(conditional_fields(), shared);
    for (const char* condition : {"platform", "matrix"}) {
        conditional["anyOf"].push_back({{"required", Strings{condition}}});
    }
    Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "rigup recipe"},
                {"description", recipe.description}};
    schema.update(section_schema(recipe, shared));
    schema["definitions"] = std::move(definitions);
    return schema;
}

int print_schema(Session& /*session*/, const Arguments& /*arguments*/) {
    print_json(recipe_json_schema());
    return 0;
}

} // namespace

Subcommand schema_command() {
    return {"schema", "Print the recipe's JSON Schema, for editors", {}, print_schema};
}

} // namespace rigup::cli
