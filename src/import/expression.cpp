#include "import/expression.hpp"

#include "base/error.hpp"

#include <cmath>

namespace rigup::importing {
namespace {

constexpr int deepest_expression = 50;
constexpr size_t longest_expression = 21'000;

/// Evaluates while it parses. The side of `&&` or `||` that does not count is parsed, but calls nothing.
class ExpressionReader {
public:
    ExpressionReader(std::string_view text, const Value& contexts) : rest_(text), contexts_(contexts) {}

    Value whole() {
        Value value = logic(true);
        if (!trim(rest_).empty()) {
            throw unexpected();
        }
        return value;
    }

private:
    bool take(std::string_view token) {
        rest_ = trim(rest_);
        return consume(rest_, token);
    }

    void expect(std::string_view token) {
        if (!take(token)) {
            throw Error("`{}` is missing", token);
        }
    }

    Error unexpected() const {
        const std::string_view rest = trim(rest_);
        return rest.empty() ? Error("it ends too early")
                            : Error("`{}` is not expected there", printable(rest.substr(0, 1)))
                                  .with_hint(rest.starts_with('"') ? "strings take single quotes" : "");
    }

    std::string_view word(std::string_view others) {
        rest_ = trim(rest_);
        const auto* end =
            std::ranges::find_if_not(rest_, [&](char c) { return is_word_character(c) || others.contains(c); });
        const std::string_view found(rest_.begin(), end);
        if (found.empty()) {
            throw unexpected();
        }
        rest_.remove_prefix(found.size());
        return found;
    }

    /// A chain of `||`, or of `&&`. Each stops at the first operand whose truth is `is_or`.
    Value logic(bool is_or) {
        const auto operand = [&] { return is_or ? logic(false) : comparison(true); };
        Value left = operand();
        while (take(is_or ? "||" : "&&")) {
            const Truth truth = left.truth();
            const bool was_live = std::exchange(is_live_, is_live_ && !truth.is(is_or));
            Value right = operand();
            is_live_ = was_live;
            if (truth.is(!is_or)) {
                left = std::move(right);
            } else if (!truth.is(is_or) && right.truth().is(is_or)) {
                left.known_truth = is_or;
            }
        }
        return left;
    }

    Value comparison(bool is_equality) {
        const auto operand = [&] { return is_equality ? comparison(false) : unary(); };
        const Strings operations = is_equality ? Strings{"==", "!="} : Strings{"<=", ">=", "<", ">"};
        Value left = operand();
        while (true) {
            const auto found = std::ranges::find_if(operations, [&](const auto& token) { return take(token); });
            if (found == operations.end()) {
                return left;
            }
            left = Value::of_truth(compare_values(left, *found, operand()));
        }
    }

    Value unary() {
        if (++depth_ > deepest_expression) {
            throw Error("it is nested more than {} deep", deepest_expression);
        }
        Value value = take("!") ? Value::of_truth(!unary().truth()) : primary();
        --depth_;
        return value;
    }

    Value string() {
        std::string text;
        while (true) {
            if (!rest_.contains('\'')) {
                throw Error("a string lacks its closing quote");
            }
            const auto [part, after] = cut(rest_, "'");
            text += part;
            rest_ = after;
            if (!consume(rest_, "'")) {
                return Value::of(text);
            }
            text += '\'';
        }
    }

    Value primary() {
        if (take("'")) {
            return string();
        }
        if (take("(")) {
            const Value inner = logic(true);
            expect(")");
            return members(inner);
        }
        if (!rest_.empty() && (is_digit(rest_.front()) || rest_.front() == '-')) {
            Value number{Value::Type::number, std::string(word(".+-"))};
            if (std::isnan(number.number())) {
                throw Error("`{}` is not a number", number.text).with_hint("put single quotes around text");
            }
            return number;
        }
        const std::string name = lowercase(word("-"));
        if (take("(")) {
            return members(call(name));
        }
        if (is_among(name, "true false null")) {
            return name == "null" ? Value() : Value::of_boolean(name == "true");
        }
        if (const Value* context = contexts_.find(name)) {
            return members(*context);
        }
        if (!is_among(name, "github env vars job jobs steps runner secrets strategy matrix needs inputs")) {
            throw Error("there is no context `{}`", name);
        }
        return members(Value::open_map(name));
    }

    Value call(const std::string& name) {
        std::vector<Value> arguments;
        if (!take(")")) {
            arguments.push_back(logic(true));
            while (take(",")) {
                arguments.push_back(logic(true));
            }
            expect(")");
        }
        return is_live_ ? call_function(name, arguments) : Value();
    }

    static Value member(const Value& owner, const Value& index) {
        if (index.is_unknown()) {
            return index;
        }
        if (owner.type != Value::Type::list) {
            return owner.at(index.shown());
        }
        const auto position = parse_count(index.text);
        return position && *position < owner.items.size() ? owner.items[*position] : Value();
    }

    /// `.name`, `[index]` and the filter `.*`, after which each applies to every item.
    Value members(const Value& start) {
        const Value* current = &start;
        Value held;
        bool is_filtered = false;
        for (bool is_dot = take("."); is_dot || take("["); is_dot = take(".")) {
            const bool is_star = take("*");
            const Value index = is_star ? Value() : is_dot ? Value::of(std::string(word("-"))) : logic(true);
            if (!is_dot) {
                expect("]");
            }
            Value next{Value::Type::list};
            if (current->is_unknown() || (!is_star && !is_filtered)) {
                next = member(*current, index);
            } else if (!is_filtered) {
                next.items = current->items;
            } else {
                for (const auto& item : current->items) {
                    next.items.append_range(is_star ? item.items : std::vector{member(item, index)});
                }
                std::erase_if(next.items, [](const Value& item) { return item.type == Value::Type::null; });
            }
            is_filtered |= is_star;
            held = std::move(next);
            current = &held;
        }
        return *current;
    }

    std::string_view rest_;
    const Value& contexts_;
    int depth_ = 0;
    bool is_live_ = true;
};

/// Where the `}}` is that ends the expression at the start of `text`.
size_t end_of_expression(std::string_view text) {
    bool is_quoted = false;
    for (size_t at = 0; at < text.size(); ++at) {
        is_quoted ^= text[at] == '\'';
        if (!is_quoted && text.substr(at).starts_with("}}")) {
            return at;
        }
    }
    throw Error("an expression lacks its closing {}", is_quoted ? "quote" : "}}");
}

} // namespace

Value evaluate(std::string_view expression, const Value& contexts) {
    if (expression.size() > longest_expression) {
        throw Error("an expression is longer than the limit of {} characters", longest_expression);
    }
    try {
        return ExpressionReader(expression, contexts).whole();
    } catch (Error& error) {
        error.wrap(fmt::format("the expression `{}` can't be evaluated", printable(expression)));
        throw;
    }
}

Value interpolate(std::string_view text, const Value& contexts, std::vector<int>* lines) {
    std::vector<int> unwanted;
    std::vector<int>& sources = lines != nullptr ? *lines : unwanted;
    sources = {0};
    int line = 0;
    std::string result;
    for (std::string_view rest = text; !rest.empty();) {
        const auto [before, inside] = cut(rest, "${{");
        for (auto count = std::ranges::count(before, '\n'); count > 0; --count) {
            sources.push_back(++line);
        }
        result += before;
        if (before.size() == rest.size()) {
            break;
        }
        const std::string_view expression = inside.substr(0, end_of_expression(inside));
        Value value = evaluate(expression, contexts);
        if (lines == nullptr && trim(text).size() == expression.size() + 5) {
            return value;
        }
        const std::string shown = value.shown();
        sources.insert(sources.end(), std::ranges::count(shown, '\n'), line);
        line += static_cast<int>(std::ranges::count(expression, '\n'));
        result += shown;
        if (result.size() > longest_text) {
            throw Error("this text is longer than 1 MiB once its expressions are replaced");
        }
        rest = inside.substr(expression.size() + 2);
    }
    return Value::of(result);
}

Truth evaluate_condition(std::string_view text, const Value& contexts) {
    if (trim(text).empty()) {
        return {};
    }
    return (text.contains("${{") ? interpolate(text, contexts) : evaluate(text, contexts)).truth();
}

} // namespace rigup::importing
