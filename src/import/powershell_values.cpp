#include "import/powershell_values.hpp"

#include "base/version.hpp"
#include "import/commands.hpp"

namespace rigup::importing {
namespace {

using Tokens = std::span<const std::string_view>;

Value beyond_reach() {
    return Value::of(unknown("PowerShell that rigup can't evaluate"));
}

Value list_of(const Strings& texts) {
    Value list{Value::Type::list};
    for (const auto& text : texts) {
        list.items.push_back(Value::of(text));
    }
    return list;
}

std::string_view inner_text(std::string_view part, size_t opening) {
    return part.size() > opening ? part.substr(opening, part.size() - opening - 1) : "";
}

/// `$name`, `$env:NAME` or `${...}` at the start of `text`, less the dollar.
std::string_view variable_at(std::string_view text) {
    if (text.starts_with("${")) {
        return text.substr(1, end_of_powershell_part(text, 1) - 1);
    }
    const size_t start = lowercase(text.substr(0, 5)) == "$env:" ? 5 : 1;
    return {text.begin() + 1, std::ranges::find_if_not(text.substr(start), is_word_character)};
}

Value called(const Value& owner, const std::string& member, const std::vector<Value>& arguments) {
    const std::string& text = owner.text;
    const auto count = [&](size_t at) {
        return at < arguments.size() ? parse_count(arguments[at].text) : std::nullopt;
    };
    if (owner.is_unknown() || std::ranges::any_of(arguments, &Value::is_unknown)) {
        return owner.is_unknown() ? Value::of(unknown(source_of(text) + ", changed")) : beyond_reach();
    }
    if (owner.type == Value::Type::map) {
        return owner.at(member);
    }
    if (is_among(member, "length count")) {
        return {Value::Type::number, std::to_string(owner.is_scalar() ? text.size() : owner.items.size())};
    }
    const size_t start = count(0).value_or(text.size() + 1);
    const std::string first = arguments.empty() ? "" : arguments[0].text;
    if (member == "replace" && arguments.size() == 2 && !first.empty() && arguments[1].text.size() <= 256) {
        return Value::of(replace_all(text, first, arguments[1].text));
    }
    if (member == "substring" && start <= text.size()) {
        return Value::of(text.substr(start, count(1).value_or(text.size())));
    }
    if (member == "remove" && start <= text.size()) {
        return Value::of(std::string(text).erase(start, count(1).value_or(text.size())));
    }
    if (member == "lastindexof" && text.contains(first)) {
        return {Value::Type::number, std::to_string(text.rfind(first))};
    }
    if (is_among(member, "startswith endswith contains") && owner.is_scalar()) {
        return Value::of_boolean(member == "contains"     ? text.contains(first)
                                 : member == "startswith" ? text.starts_with(first)
                                                          : text.ends_with(first));
    }
    return member == "split" && first.size() == 1      ? list_of(split(text, first))
           : member == "tolower"                       ? Value::of(lowercase(text))
           : member == "trim" && arguments.empty()     ? Value::of(std::string(trim(text)))
           : member == "tostring" && arguments.empty() ? Value::of(text)
                                                       : beyond_reach();
}

Value combined(const Value& left, const std::string& operation, const Value& right, bool are_versions) {
    if (is_among(operation, "-or -and")) {
        return Value::of_truth(operation == "-or" ? left.truth().either(right.truth())
                                                  : left.truth().both(right.truth()));
    }
    const bool are_numbers = left.type == Value::Type::number && parse_count(left.text) && parse_count(right.text);
    if (are_numbers && is_among(operation, "+ -")) {
        return {Value::Type::number,
                fmt::format("{}", left.number() + (operation == "+" ? right.number() : -right.number()))};
    }
    if (operation == "+" || operation == ",") {
        Strings all = left.texts();
        all.append_range(right.texts());
        return left.is_scalar() && operation == "+" ? Value::of(join(all, "")) : list_of(all);
    }
    if (operation == "-join" && right.text.size() <= 16) {
        return Value::of(join(left.texts(), right.text));
    }
    if (left.is_unknown() || right.is_unknown()) {
        return Value::of(unknown(source_of(left.text + right.text) + ", changed"));
    }
    const std::string a = lowercase(left.text);
    const std::string b = lowercase(right.text);
    if (is_among(operation, "-in -notin -contains -notcontains")) {
        const bool is_in = operation.ends_with("in");
        return Value::of_boolean(std::ranges::contains((is_in ? right : left).texts(), is_in ? a : b, lowercase) !=
                                 operation.contains("not"));
    }
    if (is_among(operation, "-like -notlike")) {
        return Value::of_boolean(pattern_matches(b, a) == (operation == "-like"));
    }
    // These two take a regular expression, which is read only where it is plain text.
    const Strings given = right.texts();
    const std::string plain = given.empty() ? "" : replace_all(given[0], "\\.", ".");
    if (is_among(operation, "-replace -split") && !plain.empty() &&
        replace_all(given[0], "\\.", "").find_first_of("\\.*+?[(^$|{") == std::string::npos) {
        return called(left, operation.substr(1), {Value::of(plain), Value::of(given.size() > 1 ? given[1] : "")});
    }
    const auto first = are_versions || are_numbers ? Version::try_parse(a) : std::nullopt;
    const auto second = Version::try_parse(b);
    const auto order = first && second ? *first <=> *second : a <=> b;
    return is_among(operation, "-eq -ne -lt -le -gt -ge") && left.is_scalar()
               ? Value::of_boolean(is_among(operation, std::is_eq(order)   ? "-eq -le -ge"
                                                       : std::is_lt(order) ? "-ne -lt -le"
                                                                           : "-ne -gt -ge"))
               : beyond_reach();
}

class PowerShellExpression {
public:
    explicit PowerShellExpression(PowerShellValues& values) : values_(values) {}

    Value of(Tokens tokens) {
        const auto level = deeper(values_.machine);
        for (const std::string_view operations : {"-or -and",
                                                  "-eq -ne -lt -le -gt -ge -like -notlike -in -notin -contains "
                                                  "-notcontains -replace -split -join -match -notmatch",
                                                  "+ -"}) {
            Value left;
            std::string pending;
            auto start = tokens.begin();
            for (auto at = start; at != tokens.end(); ++at) {
                if (at != start && is_among(lowercase(*at), operations)) {
                    left = pending.empty() ? of({start, at}) : combine(left, pending, {start, at}, tokens);
                    pending = lowercase(*at);
                    start = at + 1;
                }
            }
            if (!pending.empty()) {
                return combine(left, pending, {start, tokens.end()}, tokens);
            }
        }
        if (tokens.empty()) {
            return {};
        }
        const std::string_view whole(tokens.front().begin(), tokens.back().end());
        if (const auto items = powershell_pieces(whole, ","); items.size() > 1) {
            Value list{Value::Type::list};
            for (const auto item : items) {
                list.items.push_back(values_.expression(item));
            }
            return list;
        }
        if (lowercase(tokens.front()) == "-not" || whole.starts_with('!')) {
            return Value::of_truth(!values_.expression(whole.substr(whole.starts_with('!') ? 1 : 4)).truth());
        }
        std::string_view rest = whole;
        Value value = operand(rest);
        return trim(rest).empty() ? value : beyond_reach();
    }

    /// Takes one operand with its members off `rest`.
    Value operand(std::string_view& rest) {
        const auto level = deeper(values_.machine);
        Value value = primary(rest);
        while (rest.starts_with('[') || (rest.size() > 1 && rest[0] == '.' && is_letter(rest[1]))) {
            values_.machine.spend(value.text.size() + 16);
            if (rest.starts_with('[')) {
                const std::string_view inside = inner_text(take_part(rest), 1);
                const auto [first, last] = cut(inside, "..");
                const uint64_t from = parse_count(first).value_or(value.items.size());
                const uint64_t to = last.empty() ? from : parse_count(last).value_or(value.items.size());
                const Strings all = value.texts();
                value = value.type == Value::Type::map ? called(value, lowercase(values_.expression(inside).text), {})
                        : to >= value.items.size() || from > to ? beyond_reach()
                        : last.empty() ? Value(value.items[from])
                                       : list_of({all.begin() + static_cast<ptrdiff_t>(from),
                                                  all.begin() + static_cast<ptrdiff_t>(to) + 1});
                continue;
            }
            const std::string_view member = variable_at(rest);
            rest.remove_prefix(member.size() + 1);
            std::vector<Value> arguments;
            for (const auto argument :
                 powershell_pieces(rest.starts_with('(') ? inner_text(take_part(rest), 1) : "", ",")) {
                arguments.push_back(values_.expression(argument));
            }
            value = called(value, lowercase(member), arguments);
        }
        return value;
    }

    /// Text with variables in it: what is inside double quotes, or a bare argument.
    std::string interpolated(std::string_view rest, bool is_bare) {
        std::string text;
        while (!rest.empty()) {
            if (rest.starts_with("$(") || (is_bare && rest.find_first_of("'\"") == 0) ||
                (rest.starts_with('$') && !variable_at(rest).empty())) {
                text += join(primary(rest).texts(), " ");
            } else {
                const std::string_view part = rest.starts_with('`') ? take_part(rest) : "";
                text += part.empty() ? rest.front() : part == "`n" ? '\n' : part.back();
                rest.remove_prefix(part.empty() ? 1 : 0);
            }
        }
        return text;
    }

private:
    Value combine(const Value& left, const std::string& operation, Tokens right, Tokens all) {
        Value result = combined(left, operation, of(right), lowercase(all.front()).starts_with("[version]"));
        values_.machine.spend(result.json().size());
        return result;
    }

    static std::string_view take_part(std::string_view& rest, size_t start = 0) {
        const std::string_view part = rest.substr(0, end_of_powershell_part(rest, start));
        rest.remove_prefix(part.size());
        return part;
    }

    Value table(std::string_view inside) {
        Value map{Value::Type::map};
        for (const auto entry : powershell_pieces(inside, ";\n")) {
            const auto [key, value] = cut(entry, "=");
            values_.machine.spend(map.items.size());
            map.put(trim(key, " \t'\""), values_.expression(value));
        }
        return map;
    }

    Value primary(std::string_view& rest) {
        if (rest.starts_with('[')) {
            const std::string type = lowercase(take_part(rest));
            rest = trim(rest);
            const Value value = operand(rest);
            return type == "[int]" && parse_count(value.text) ? Value{Value::Type::number, value.text}
                   : is_among(type, "[version] [string]")     ? value
                                                              : beyond_reach();
        }
        if (rest.starts_with('\'')) {
            return Value::of(replace_all(inner_text(take_part(rest), 1), "''", "'"));
        }
        if (rest.starts_with('"')) {
            return Value::of(interpolated(inner_text(take_part(rest), 1), false));
        }
        if (rest.starts_with("@{")) {
            return table(inner_text(take_part(rest, 1), 2));
        }
        if (rest.starts_with("@(")) {
            Value list{Value::Type::list};
            for (const auto item : powershell_pieces(inner_text(take_part(rest, 1), 2), ",;\n")) {
                list.items.push_back(values_.play(item));
            }
            return list;
        }
        if (rest.starts_with('(') || rest.starts_with("$(")) {
            const size_t start = rest.starts_with('$') ? 1 : 0;
            return values_.play(inner_text(take_part(rest, start), start + 1));
        }
        if (rest.starts_with('$')) {
            const std::string_view name = variable_at(rest);
            rest.remove_prefix(name.size() + 1);
            return values_.variable(trim(name, "{}"));
        }
        const std::string number = leading_version(rest);
        const bool is_number = !number.empty() && rest.starts_with(number);
        rest.remove_prefix(is_number ? number.size() : rest.size());
        return is_number ? Value{Value::Type::number, number} : beyond_reach();
    }

    PowerShellValues& values_;
};

} // namespace

size_t end_of_powershell_part(std::string_view text, size_t at) {
    std::string closers;
    do {
        const char c = text[at];
        const char open = closers.empty() ? ' ' : closers.back();
        const bool is_in_string = open == '"' || open == '\'';
        if (c == '`' && open != '\'') {
            ++at;
        } else if (!closers.empty() && c == open) {
            const bool is_doubled = is_in_string && text.substr(at + 1).starts_with(c);
            is_doubled ? void(++at) : closers.pop_back();
        } else if (open == '"' && text.substr(at, 2) == "$(") {
            closers += ')';
            ++at;
        } else if (!is_in_string && (text.substr(at, 3) == "@\"\n" || text.substr(at, 3) == "@'\n")) {
            at = std::min(text.find(std::string{'\n', text[at + 1], '@'}, at), text.size()) + 2;
        } else if (!is_in_string && c == '#' && !closers.empty() && whitespace.contains(text[at - 1])) {
            at = std::min(text.find('\n', at), text.size());
        } else if (const size_t kind = std::string_view("({['\"").find(c); !is_in_string && kind < 5) {
            closers += std::string_view(")}]'\"")[kind];
        }
    } while (++at < text.size() && !closers.empty());
    return std::min(at, text.size());
}

std::vector<std::string_view> powershell_pieces(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0, at = 0; at <= text.size();) {
        const bool is_comment = at < text.size() && text[at] == '#' && (at == 0 || whitespace.contains(text[at - 1]));
        const bool is_continued = text.substr(at, 2) == "`\n" && separators.contains(' ');
        if (at < text.size() && !is_comment && !is_continued && !separators.contains(text[at])) {
            at = end_of_powershell_part(text, at);
            continue;
        }
        if (const std::string_view piece = trim(text.substr(start, at - start)); !piece.empty()) {
            pieces.push_back(piece);
        }
        start = at = is_comment ? std::min(text.find('\n', at), text.size()) : at + 1;
    }
    return pieces;
}

Value PowerShellValues::expression(std::string_view text) {
    machine.spend(text.size());
    return PowerShellExpression(*this).of(powershell_pieces(text, whitespace));
}

Strings PowerShellValues::argument(std::string_view word) {
    if (std::string_view rest = word; word.find_first_of("$(") == 0 || word.starts_with("@(")) {
        const Value value = PowerShellExpression(*this).operand(rest);
        return rest.empty() ? value.texts()
                            : Strings{join(value.texts(), " ") + PowerShellExpression(*this).interpolated(rest, true)};
    }
    return word.starts_with('@') ? variable(word.substr(1)).texts()
                                 : Strings{PowerShellExpression(*this).interpolated(word, true)};
}

std::string PowerShellValues::environment_name(std::string_view name) const {
    machine.spend(machine.process.variables.size());
    const auto found = std::ranges::find(machine.process.variables, lowercase(name),
                                         [](auto& entry) { return lowercase(entry.first); });
    return found != machine.process.variables.end() ? found->first
           : lowercase(name) == "path"              ? "PATH"
                                                    : std::string(name);
}

Value PowerShellValues::variable(std::string_view name) const {
    const std::string lower = lowercase(name);
    if (lower.starts_with("env:")) {
        return Value::of(machine.variable(environment_name(name.substr(4))));
    }
    if (is_among(lower, "true false islinux iswindows ismacos")) {
        return Value::of_boolean(lower == "true" || lower == "is" + lowercase(machine.runner.system()));
    }
    if (lower == "lastexitcode" || lower == "null") {
        return lower == "null" ? Value() : Value{Value::Type::number, "0"};
    }
    const Value value = variables.contains(lower) ? variables.at(lower) : Value::of(unknown(fmt::format("${}", name)));
    machine.spend(value.json().size());
    return value;
}

} // namespace rigup::importing
