#pragma once

// The keys of a recipe. The parser checks recipes against them, and `rigup schema` describes them.
#include "base/text.hpp"

namespace rigup {

enum class Shape : uint8_t {
    text,
    /// A later list replaces an earlier one.
    list,
    /// Lists add up.
    packages,
    /// A map of known keys.
    section,
    /// A list of sections; they add up.
    sections,
    /// A map with keys of the user's choice.
    table,
    /// A list of recipes, each with its conditions.
    conditionals,
};

/// What the reader accepts as a field's values, once expressions are expanded.
enum class Values : uint8_t {
    any,
    /// Only the field's words.
    words,
    /// A version with a dot, or one of the field's words.
    release,
    flag,
    size,
    duration,
    count,
    priority,
    sha256,
    absolute_path,
    /// Or one of the field's words, and never an expression.
    platform,
    /// The rest are for tables.
    variables,
    axes,
    conditions,
};

struct Field {
    std::string_view key;
    std::string_view description;
    Shape shape = Shape::text;
    Values values = Values::any;
    /// Values besides those, with spaces between.
    std::string_view words;
    std::vector<Field> fields;
    /// The field that a section's short form stands for. Each of a list of sections must have it.
    std::string_view short_form;
};

inline constexpr std::string_view platform_names = "linux-x86_64 linux-aarch64 macos-x86_64 macos-arm64 windows-x86_64";

const Field& recipe_fields();
/// Of an entry of `when`.
const Field& conditional_fields();

} // namespace rigup
