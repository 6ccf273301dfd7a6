// The functions and comparisons of GitHub's expressions.
#include "base/error.hpp"
#include "import/expression.hpp"

#include <array>

namespace rigup::importing {
namespace {

struct Signature {
    std::string_view name;
    size_t least;
    size_t most;
};

constexpr std::array signatures = std::to_array<Signature>({{"contains", 2, 2},
                                                            {"startswith", 2, 2},
                                                            {"endswith", 2, 2},
                                                            {"format", 1, 255},
                                                            {"join", 1, 2},
                                                            {"tojson", 1, 1},
                                                            {"fromjson", 1, 1},
                                                            {"hashfiles", 1, 255},
                                                            {"case", 3, 255},
                                                            {"success", 0, 0},
                                                            {"always", 0, 0},
                                                            {"failure", 0, 0},
                                                            {"cancelled", 0, 0}});

void append_within_limit(std::string& text, std::string_view more) {
    if (text.append(more).size() > longest_text) {
        throw Error("its result is longer than 1 MiB");
    }
}

Value formatted(const std::vector<Value>& arguments) {
    std::string result;
    for (std::string_view rest = arguments[0].text; !rest.empty();) {
        const bool is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
        if (is_doubled || !consume(rest, "{")) {
            result += rest.front();
            rest.remove_prefix(is_doubled ? 2 : 1);
            continue;
        }
        const auto [digits, after] = cut(rest, "}");
        const auto index = parse_count(digits);
        if (!index || *index >= arguments.size() - 1) {
            throw Error("format has no argument for {{{}}}", printable(digits));
        }
        append_within_limit(result, arguments[*index + 1].shown());
        rest = after;
    }
    return Value::of(result);
}

Value searched(const std::string& name, const Value& whole, const Value& part) {
    if (name == "contains" && whole.type == Value::Type::list) {
        Truth found{false};
        for (const auto& item : whole.items) {
            found = found.either(compare_values(item, "==", part));
        }
        return Value::of_truth(found);
    }
    if (whole.is_unknown() || part.is_unknown()) {
        return Value::of(unknown(source_of(whole.text + part.text)));
    }
    const std::string text = lowercase(whole.shown());
    const std::string wanted = lowercase(part.shown());
    return Value::of_boolean(name == "contains"     ? text.contains(wanted)
                             : name == "startswith" ? text.starts_with(wanted)
                                                    : text.ends_with(wanted));
}

Value chosen_case(const std::vector<Value>& arguments) {
    for (size_t at = 0; at + 1 < arguments.size(); at += 2) {
        if (const Truth truth = arguments[at].truth(); !truth.is(false)) {
            return truth.is(true) ? arguments[at + 1] : Value::of_truth(truth);
        }
    }
    return arguments.back();
}

} // namespace

Truth compare_values(const Value& left, std::string_view operation, const Value& right) {
    if (left.is_unknown() || right.is_unknown()) {
        return {true, source_of(left.text + right.text)};
    }
    const std::partial_ordering order = left.type == Value::Type::text && right.type == Value::Type::text
                                            ? lowercase(left.text) <=> lowercase(right.text)
                                            : left.number() <=> right.number();
    return {operation == "!="
                ? !std::is_eq(order)
                : (operation.contains('=') && std::is_eq(order)) || (operation.contains('<') && std::is_lt(order)) ||
                      (operation.contains('>') && std::is_gt(order))};
}

Value call_function(const std::string& name, const std::vector<Value>& arguments) {
    const auto* signature = std::ranges::find(signatures, name, &Signature::name);
    if (signature == signatures.end()) {
        throw Error("there is no function `{}`", name);
    }
    if (arguments.size() < signature->least || arguments.size() > signature->most) {
        throw Error("`{}` does not take {}", name, counted(arguments.size(), "argument"));
    }
    if (arguments.empty()) {
        return Value::of_boolean(name == "success" || name == "always");
    }
    const Value& first = arguments.front();
    if (is_among(name, "contains startswith endswith")) {
        return searched(name, first, arguments[1]);
    }
    if (name == "case") {
        return chosen_case(arguments);
    }
    if (name == "hashfiles" || first.is_unknown()) {
        return Value::of(unknown(name == "hashfiles" ? "hashFiles()" : source_of(first.text)));
    }
    if (name == "format") {
        return formatted(arguments);
    }
    if (name == "fromjson") {
        const auto parsed = Value::from_json(first.shown());
        if (!parsed) {
            throw Error("what fromJSON is given is not JSON");
        }
        return *parsed;
    }
    std::string result;
    const Strings parts = name == "tojson" ? Strings{first.json()} : first.texts();
    for (const auto& part : parts) {
        append_within_limit(result, &part == parts.data() ? "" : arguments.size() > 1 ? arguments[1].shown() : ",");
        append_within_limit(result, part);
    }
    return Value::of(result);
}

} // namespace rigup::importing
