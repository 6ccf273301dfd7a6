#include "import/shell_words.hpp"

#include "import/commands.hpp"
#include "import/shell_syntax.hpp"

#include <charconv>
#include <ranges>

namespace rigup::importing {
namespace {

/// Matching a pattern at every place is quadratic, and real values are versions and names.
constexpr size_t longest_matched_value = 256;

std::optional<long> whole_number(std::string_view text) {
    long number = 0;
    text = trim(text, " ()");
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    return failure == std::errc() && end == text.end() && std::abs(number / 2) < 1'000'000 ? std::optional(number)
                                                                                           : std::nullopt;
}

/// `#`, `##`, `%` and `%%`.
std::string without_end(const std::string& value, const std::string& pattern, bool is_prefix, bool is_longest) {
    for (size_t step = 0; step <= value.size(); ++step) {
        const size_t size = is_longest ? value.size() - step : step;
        if (pattern_matches(pattern, is_prefix ? value.substr(0, size) : value.substr(value.size() - size))) {
            return is_prefix ? value.substr(size) : value.substr(0, value.size() - size);
        }
    }
    return value;
}

std::string with_replacement(const std::string& value, const std::string& pattern, const std::string& replacement,
                             bool is_global) {
    std::string result;
    bool is_over = false;
    for (size_t at = 0; at < value.size();) {
        size_t size = is_over ? 0 : value.size() - at;
        while (size > 0 && !pattern_matches(pattern, value.substr(at, size))) {
            --size;
        }
        result += size > 0 ? replacement : value.substr(at, 1);
        is_over |= size > 0 && !is_global;
        at += std::max<size_t>(size, 1);
    }
    return result;
}

std::optional<std::string> slice(const std::string& value, std::string_view bounds) {
    const auto size = static_cast<long>(value.size());
    const auto [first, second] = cut(bounds, ":");
    const auto offset = first.empty() ? 0 : whole_number(first);
    const auto length = bounds.contains(':') ? whole_number(second) : size;
    if (!offset || !length) {
        return std::nullopt;
    }
    const long start = std::clamp(*offset < 0 ? size + *offset : *offset, 0L, size);
    return value.substr(start, std::max(*length < 0 ? size + *length - start : *length, 0L));
}

class Expansion {
public:
    enum class Mode : uint8_t { fields, text, pattern };

    Expansion(const WordExpander& expander, Mode mode) : expander_(expander), machine_(expander.machine), mode_(mode) {}

    Strings of(std::string_view word, bool is_quoted) && {
        if (!is_quoted && (word == "~" || word.starts_with("~/"))) {
            add(machine_.variable("HOME"), true);
            word.remove_prefix(1);
        }
        read(word, is_quoted);
        return std::move(fields_);
    }

private:
    void add(std::string_view text, bool is_quoted) {
        machine_.spend(text.size());
        if (!is_open_) {
            fields_.emplace_back();
            is_open_ = true;
        }
        for (const char c : text) {
            if (mode_ == Mode::pattern && is_quoted && std::string_view("*?[\\").contains(c)) {
                fields_.back() += '\\';
            }
            fields_.back() += c;
        }
    }

    void add_value(std::string_view value, bool is_quoted) {
        const std::string_view separators = is_quoted ? array_separator : " \t\n\x1f";
        while (!value.empty()) {
            const size_t end = std::min(value.find_first_of(separators), value.size());
            if (end > 0) {
                add(value.substr(0, end), is_quoted);
            }
            if (end < value.size() && mode_ != Mode::fields) {
                add(value[end] == array_separator.front() ? " " : value.substr(end, 1), is_quoted);
            }
            is_open_ &= end == value.size() || mode_ != Mode::fields;
            value.remove_prefix(std::min(end + 1, value.size()));
        }
    }

    void read(std::string_view word, bool is_quoted) {
        for (size_t at = 0; at < word.size();) {
            const char c = word[at];
            const bool opens = std::string_view(is_quoted ? "\\$`" : "\\$`'\"").contains(c);
            const std::string_view part = word.substr(at, opens ? end_of_shell_part(word, at) - at : 1);
            const std::string_view inside = part.substr(std::min<size_t>(c == '$' ? 2 : 1, part.size()));
            at += part.size();
            if (!opens) {
                add(part, is_quoted);
            } else if (c == '\\') {
                const bool is_escape = !is_quoted || inside.find_first_of("$`\"\\") == 0;
                inside == "\n" ? void() : add(is_escape ? inside : part, true);
            } else if (c == '\'') {
                add(inside.substr(0, inside.size() - 1), true);
            } else if (c == '"') {
                if (!part.ends_with("[@]}\"") && part != "\"$@\"") {
                    add("", true);
                }
                read(inside.substr(0, inside.size() - 1), true);
            } else if (part.starts_with("$((")) {
                add(unknown("arithmetic"), true);
            } else if (c == '`' || part.starts_with("$(")) {
                add_value(expander_.substitute(inside.substr(0, inside.size() - 1)), is_quoted);
            } else if (part.starts_with("${")) {
                add_value(parameter(inside.substr(0, inside.size() - 1)), is_quoted);
            } else if (const std::string_view name = name_at(word.substr(at), false); !name.empty()) {
                add_value(machine_.variable(name == "*" ? "@" : name), is_quoted);
                at += name.size();
            } else {
                add(word.substr(at, 1) == "'" && !is_quoted ? unknown("a $'' string") : "$", true);
            }
        }
    }

    static std::string_view name_at(std::string_view text, bool is_braced) {
        if (!text.empty() &&
            (std::string_view("@*#?!$").contains(text.front()) || (is_digit(text.front()) && !is_braced))) {
            return text.substr(0, 1);
        }
        return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
    }

    /// What is inside `${ }`.
    std::string parameter(std::string_view inside) {
        const auto level = deeper(machine_);
        const std::string_view name = name_at(inside, true);
        std::string_view rest = inside.substr(name.size());
        std::string value = machine_.variable(name);

        if (name == "!" && is_identifier(rest) && is_identifier(machine_.variable(rest))) {
            return machine_.variable(machine_.variable(rest));
        }
        if (consume(rest, "[")) {
            const auto [index, after] = cut(rest, "]");
            const Strings items = split(value, array_separator);
            const auto position = parse_count(index);
            value = is_among(index, "@") || index == "*" ? value
                    : position && is_known(value)        ? (*position < items.size() ? items[*position] : "")
                                                         : unknown(fmt::format("${}[]", name));
            rest = after;
        }
        if (rest.empty() || is_among(rest, ":?* ?*") || (is_among(rest, ":- -") && is_among(name, "*PATH *FLAGS"))) {
            return value;
        }
        const bool is_unset = machine_.lacks(name);
        if (is_among(rest, ":-* -* :=* =* :+* +*") && (is_unset || is_known(value))) {
            const bool is_missing = is_unset || (rest.starts_with(':') && value.empty());
            consume(rest, ":");
            if (rest.starts_with('+')) {
                return is_missing ? "" : expander_.text(rest.substr(1));
            }
            value = is_missing ? expander_.text(rest.substr(1)) : value;
            if (rest.starts_with('=')) {
                machine_.assign(std::string(name), value, false);
            }
            return value;
        }
        const auto changed =
            is_known(value) && value.size() <= longest_matched_value ? change(value, rest) : std::nullopt;
        return changed.value_or(
            unknown(is_known(value) ? fmt::format("${{{}...}}", name) : source_of(value) + ", changed"));
    }

    std::optional<std::string> change(const std::string& value, std::string_view how) {
        const char operation = how.front();
        const bool is_doubled = how.size() > 1 && how[1] == operation;
        const std::string_view argument = how.substr(is_doubled && operation != ':' ? 2 : 1);
        if (how == ",,") {
            return lowercase(value);
        }
        if (operation == ':') {
            return slice(value, argument);
        }
        const auto [from, to] = operation == '/' ? cut(argument, "/") : std::pair(argument, std::string_view());
        const std::string pattern = expander_.pattern(from);
        machine_.spend(value.size() * value.size() * (1 + (pattern.size() + to.size()) / 16));
        if (!is_known(pattern) || from.ends_with('\\') || (operation == '/' && is_among(from, "#* %*"))) {
            return std::nullopt;
        }
        if (operation == '/') {
            const std::string replacement = expander_.text(to);
            machine_.spend(value.size() * replacement.size());
            return with_replacement(value, pattern, replacement, is_doubled);
        }
        return operation == '#' || operation == '%'
                   ? std::optional(without_end(value, pattern, operation == '#', is_doubled))
                   : std::nullopt;
    }

    const WordExpander& expander_;
    Machine& machine_;
    Mode mode_;
    Strings fields_;
    bool is_open_ = false;
};

} // namespace

Strings WordExpander::fields(std::string_view word) const {
    if (word.starts_with("<(")) {
        const std::string file = fmt::format("/proc/substitution-{}", machine.files.size());
        machine.files[file] = substitute(word.substr(2, word.size() - 3));
        return {file};
    }
    const size_t open = word.find_first_of("{$'\"`\\");
    const auto [choices, after] = cut(word.substr(std::min(open, word.size())), "}");
    if (!choices.starts_with('{') || !choices.contains(',') || !word.contains('}') ||
        choices.find_first_of("{$'\"`\\", 1) != std::string_view::npos) {
        return Expansion(*this, Expansion::Mode::fields).of(word, false);
    }
    const auto level = deeper(machine);
    Strings all;
    for (const auto choice : std::views::split(choices.substr(1), ',')) {
        all.append_range(fields(fmt::format("{}{}{}", word.substr(0, open), std::string_view(choice), after)));
        machine.spend(64 + word.size());
    }
    return all;
}

std::string WordExpander::text(std::string_view word) const {
    return join(Expansion(*this, Expansion::Mode::text).of(word, false), "");
}

std::string WordExpander::pattern(std::string_view word) const {
    return join(Expansion(*this, Expansion::Mode::pattern).of(word, false), "");
}

std::string WordExpander::here_document(std::string_view body) const {
    try {
        for (size_t at = body.find_first_of("\\$`"); at < body.size(); at = body.find_first_of("\\$`", at)) {
            at = end_of_shell_part(body, at);
        }
    } catch (const Error&) {
        return unknown("a here-document that can't be read");
    }
    return join(Expansion(*this, Expansion::Mode::text).of(body, true), "");
}

} // namespace rigup::importing
