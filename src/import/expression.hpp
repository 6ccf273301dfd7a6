#pragma once

#include "import/value.hpp"

// GitHub's expression language. `contexts` is a map from `matrix`, `env` and so on to their values.
// A malformed expression is an error; one that depends on the run gives an unknown value.

namespace rigup::importing {

Value evaluate(std::string_view expression, const Value& contexts);

/// Replaces each `${{ }}`. Text that is one expression and nothing else keeps that expression's type.
/// `lines`, if given, gets the line of `text`, from 0, that each line of the result comes from.
Value interpolate(std::string_view text, const Value& contexts, std::vector<int>* lines = nullptr);

/// An `if:`, with or without `${{ }}`.
Truth evaluate_condition(std::string_view text, const Value& contexts);

/// In expression_functions.cpp. `name` is in lower case.
Value call_function(const std::string& name, const std::vector<Value>& arguments);
/// `operation` is one of == != < <= > >=.
Truth compare_values(const Value& left, std::string_view operation, const Value& right);

/// No text that an expression or a script builds may be longer.
inline constexpr size_t longest_text = size_t{1} << 20;

} // namespace rigup::importing
