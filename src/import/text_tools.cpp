// The small programs with which scripts compute a version or a name, and `test`.
#include "base/path.hpp"
#include "import/commands.hpp"

#include <fnmatch.h>
#include <regex.h>

#include <array>
#include <span>

namespace rigup::importing {
namespace {

/// Patterns come from the workflow, so only short and simple ones meet the regex engine.
constexpr size_t longest_pattern = 64;
constexpr size_t longest_filtered_text = 256;

using Filtered = std::optional<std::string>;

class Regex : Immovable {
public:
    Regex(const std::string& pattern, bool is_extended) {
        bool is_simple = pattern.size() <= longest_pattern && !pattern.contains('{');
        for (char digit = '1'; digit <= '9'; ++digit) {
            is_simple &= !pattern.contains(std::string{'\\', digit});
        }
        is_simple &= std::ranges::count(pattern, '+') + std::ranges::count(pattern, '*') <= 8;
        is_valid_ = is_simple && regcomp(&compiled_, pattern.c_str(), is_extended ? REG_EXTENDED : 0) == 0;
    }
    ~Regex() {
        if (is_valid_) {
            regfree(&compiled_);
        }
    }
    explicit operator bool() const { return is_valid_; }
    bool search(const char* text, bool is_start = true) {
        return regexec(&compiled_, text, groups.size(), groups.data(), is_start ? 0 : REG_NOTBOL) == 0;
    }

    std::array<regmatch_t, 10> groups{};

private:
    regex_t compiled_{};
    bool is_valid_ = false;
};

/// One `s/from/to/` of sed, with `g` or no flag.
Filtered substituted(const std::string& line, std::string_view script, bool is_extended) {
    if (script.size() < 4 || script.front() != 's') {
        return std::nullopt;
    }
    const auto [from, rest] = cut(script.substr(2), script.substr(1, 1));
    const auto [to, flags] = cut(rest, script.substr(1, 1));
    Regex regex(std::string(from), is_extended);
    if (!regex || !(flags.empty() || flags == "g") || to.size() > longest_pattern) {
        return std::nullopt;
    }
    std::string result;
    size_t at = 0;
    while ((at == 0 || (flags == "g" && at < line.size())) && regex.search(line.c_str() + at, at == 0)) {
        const regmatch_t whole = regex.groups[0];
        result += line.substr(at, whole.rm_so);
        for (size_t place = 0; place < to.size(); ++place) {
            const bool is_escaped = to[place] == '\\' && place + 1 < to.size();
            const char c = to[is_escaped ? ++place : place];
            const bool is_group = is_escaped ? is_digit(c) : c == '&';
            const regmatch_t group = is_group && is_escaped ? regex.groups.at(c - '0') : whole;
            result += !is_group         ? std::string(1, c)
                      : group.rm_so < 0 ? ""
                                        : line.substr(at + group.rm_so, group.rm_eo - group.rm_so);
        }
        at += whole.rm_eo;
        if (whole.rm_eo == 0) {
            return flags.empty() ? Filtered(result + line) : std::nullopt;
        }
    }
    return result + line.substr(at);
}

Strings fields_of(std::string_view line, std::string_view separator) {
    Strings fields{std::string(cut(line, separator).first)};
    for (; line.contains(separator); fields.emplace_back(cut(line, separator).first)) {
        line = cut(line, separator).second;
    }
    return fields;
}

Filtered cut_line(const std::string& line, const Options& options) {
    const std::string separator = options.has("-c") ? "" : options.has("-d") ? options.value("-d") : "\t";
    Strings fields = separator.empty() ? Strings() : fields_of(line, separator);
    for (const char c : separator.empty() ? line : "") {
        fields.emplace_back(1, c);
    }
    Strings kept;
    for (size_t number = 1; number <= fields.size(); ++number) {
        if (std::ranges::any_of(split(options.value("-f -c"), ","), [&](const std::string& range) {
                const auto [first, last] = cut(range, "-");
                return number >= parse_count(first).value_or(1) &&
                       number <= parse_count(range.contains('-') ? last : first).value_or(number);
            })) {
            kept.push_back(fields[number - 1]);
        }
    }
    return fields.size() == 1 && !separator.empty() ? line : join(kept, separator);
}

/// `{print $1 "." $2}`.
Filtered awk_line(const std::string& line, const Options& options) {
    const std::string program = options.operand(0);
    const std::string separator = replace_all(options.value("-F"), "\\", "");
    std::string_view rest = trim(program, "{}; ");
    if (!consume(rest, "print") || separator.size() > 1 || options.operands.size() != 1) {
        return std::nullopt;
    }
    Strings fields = separator.empty() ? split(line, " \t") : fields_of(line, separator);
    fields.insert(fields.begin(), line);
    std::string result;
    for (rest = trim(rest); !rest.empty(); rest = trim(rest)) {
        if (consume(rest, "\"")) {
            result += cut(rest, "\"").first;
            rest = cut(rest, "\"").second;
        } else if (consume(rest, ",")) {
            result += ' ';
        } else if (rest.size() > 1 && rest[0] == '$' && is_digit(rest[1])) {
            result += std::cmp_less(rest[1] - '0', fields.size()) ? fields[rest[1] - '0'] : "";
            rest.remove_prefix(2);
        } else {
            return std::nullopt;
        }
    }
    return result;
}

Filtered translated(std::string line, const Options& options) {
    const std::string from = replace_all(options.operand(0), "\\-", "-");
    const std::string to = options.operand(1);
    if (is_among(from, "[:upper:] A-Z") && is_among(to, "[:lower:] a-z")) {
        return lowercase(line);
    }
    if ((from.size() > 2 && from.find_first_of("-[") != std::string::npos) || (from + to).contains('\\') ||
        options.has("-s -c") || to.empty() != options.has("-d")) {
        return std::nullopt;
    }
    std::erase_if(line, [&](char c) { return to.empty() && from.contains(c); });
    for (char& c : line) {
        c = from.contains(c) ? to[std::min(from.find(c), to.size() - 1)] : c;
    }
    return line;
}

Filtered filtered_line(const std::string& line, const Command& command) {
    const std::string& program = command.words.front();
    if (program == "tr") {
        return translated(line, Options(command.words, ""));
    }
    const Options options(command.words, "-d -f -c -F -e");
    if (program != "sed") {
        return program == "awk"           ? awk_line(line, options)
               : options.operands.empty() ? cut_line(line, options)
                                          : std::nullopt;
    }
    Filtered result =
        options.operands.size() == (options.has("-e") ? 0 : 1) && !options.has("-n") ? Filtered(line) : std::nullopt;
    for (const auto& script : split(join(options.has("-e") ? options.values("-e") : options.operands, ";"), ";")) {
        result = result && result->size() <= longest_filtered_text ? substituted(*result, script, options.has("-E -r"))
                                                                   : std::nullopt;
    }
    return result;
}

Truth simple_test(const Machine& machine, std::span<const std::string> words, bool has_patterns) {
    Strings all(words.begin(), words.end());
    for (auto& word : all) {
        if (const std::string name = source_of(word); name.starts_with('$') && machine.lacks(name.substr(1))) {
            word = fill_unknowns(word, {{name, ""}});
        }
    }
    if (all.size() == 2 && all[0] == "-v" && (machine.lacks(all[1]) || machine.process.variables.contains(all[1]))) {
        return {!machine.lacks(all[1])};
    }
    const std::string source = source_of(join(all, ""));
    if (all.size() == 1 || (all.size() == 2 && is_among(all[0], "-z -n"))) {
        return {all.back().empty() == (all[0] == "-z"), source};
    }
    if (all.size() == 2 && is_among(all[0], "-f -e") && machine.checkout->text(machine.path(all[1])) != nullptr) {
        return {};
    }
    if (all.size() != 3 || !source.empty()) {
        return {true, source.empty() ? "a test of the runner's files" : source};
    }
    const std::string& operation = all[1];
    if (is_among(operation, "= == !=")) {
        return {(has_patterns ? pattern_matches(all[2], all[0]) : all[0] == all[2]) != (operation == "!=")};
    }
    if (Regex regex(all[2], true); operation == "=~" && regex && all[0].size() <= longest_filtered_text) {
        return {regex.search(all[0].c_str())};
    }
    const auto left = parse_count(all[0]);
    const auto right = parse_count(all[2]);
    const bool is_numeric = left && right && is_among(operation, "-eq -ne -lt -le -gt -ge");
    if (!is_numeric && !is_among(operation, "< >")) {
        return {true, "a test that rigup can't make"};
    }
    const auto order = is_numeric ? left <=> right : all[0] <=> all[2];
    return {is_among(operation, std::is_eq(order)   ? "-eq -le -ge"
                                : std::is_lt(order) ? "-ne -lt -le <"
                                                    : "-ne -gt -ge >")};
}

/// Tests joined by `||` and `&&`, or `-o` and `-a`. Brackets are not read.
Truth joined_tests(const Machine& machine, std::span<const std::string> words, bool has_patterns) {
    if (std::ranges::contains(words, "(")) {
        return {true, "a test that rigup can't make"};
    }
    Truth any{false};
    Truth all;
    while (!words.empty()) {
        const bool is_negated = words.front() == "!";
        words = words.subspan(is_negated ? 1 : 0);
        const auto end =
            std::ranges::find_if(words, [](const std::string& word) { return is_among(word, "&& || -a -o"); });
        const Truth one = simple_test(machine, {words.begin(), end}, has_patterns);
        all = all.both(is_negated ? !one : one);
        if (end == words.end() || is_among(*end, "|| -o")) {
            any = any.either(std::exchange(all, {}));
        }
        words = {end + (end == words.end() ? 0 : 1), words.end()};
    }
    return any;
}

std::string printed(const Command& command) {
    auto word = command.words.begin() + 1;
    std::string flags;
    for (; word != command.words.end() && is_among(*word, "-n -e -ne -en"); ++word) {
        flags += *word;
    }
    std::string text = join({word, command.words.end()}, " ");
    if (command.words.front() == "printf" && word != command.words.end()) {
        const Strings pieces = fields_of(*word, "%s");
        const bool is_plain =
            std::cmp_equal(pieces.size(), command.words.end() - word) && !join(pieces, "").contains('%');
        text = is_plain ? "" : unknown("the output of `printf`");
        for (size_t at = 0; is_plain && at < pieces.size(); ++at) {
            text += (at == 0 ? "" : word[static_cast<ptrdiff_t>(at)]) + replace_all(pieces[at], "\\n", "\n");
        }
        return text;
    }
    return (flags.contains('e') ? replace_all(text, "\\n", "\n") : text) + (flags.contains('n') ? "" : "\n");
}

Filtered fact_of_the_runner(const Machine& machine, const Command& command) {
    const std::string& program = command.words.front();
    const Options options(command.words, "");
    const Runner& runner = machine.runner;
    const bool is_apple_arm = runner.platform.name == "macos-arm64";
    const bool is_plain_ubuntu = !runner.ubuntu.empty() && !machine.setup.has("base");
    if (program == "arch" || (program == "uname" && options.has("-m -p"))) {
        return is_apple_arm ? "arm64" : std::string(runner.platform.processor);
    }
    if (program == "uname" && !options.has("-a -r") && runner.system() != "Windows") {
        return runner.platform.is_linux() ? "Linux" : "Darwin";
    }
    if (program == "lsb_release" && is_plain_ubuntu && options.has("-s") && options.has("-c -r")) {
        return options.has("-c") ? runner.codename : runner.ubuntu;
    }
    if (program == "dpkg" && options.has("--print-architecture")) {
        return runner.architecture() == "X64" ? "amd64" : "arm64";
    }
    if (is_among(program, "nproc pwd") && options.operands.empty()) {
        return program == "nproc" ? unknown("$(nproc)") : Machine::absolute(machine.process.folder);
    }
    return std::nullopt;
}

} // namespace

bool pattern_matches(const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::optional<Result> compute(const Machine& machine, const Command& command) {
    const std::string& program = command.words.front();
    const std::span arguments = std::span(command.words).subspan(1);
    if (is_among(program, "echo printf write-output")) {
        return Result{{}, printed(command)};
    }
    if (is_among(program, "true false :")) {
        return Result{{program != "false"}};
    }
    if (is_among(program, "test [ [[") && (program == "test" || !arguments.empty())) {
        machine.spend(1024 * arguments.size());
        return Result{
            joined_tests(machine, arguments.first(arguments.size() - (program == "test" ? 0 : 1)), program == "[[")};
    }
    if (program == "command" || program == "which" || program == "grep") {
        // These are found on PATH in a toolchain as well.
        const bool is_found = program != "grep" && is_among(command.words.back(), "python* pip* gcc* g++* nvcc");
        return Result{{true, "what the runner has"},
                      is_found ? command.words.back() + "\n" : unknown("what the runner has")};
    }
    if (program == "cat") {
        return Result{{},
                      arguments.empty()       ? command.input
                      : arguments.size() == 1 ? machine.read(arguments[0])
                                              : unknown("`cat`")};
    }
    Filtered line = fact_of_the_runner(machine, command);
    const std::string input(command.input.ends_with('\n') ? command.input.substr(0, command.input.size() - 1)
                                                          : command.input);
    if (is_among(program, "tr cut sed awk") && !input.empty() && !is_known(input)) {
        line = unknown(source_of(input) + ", changed");
    } else if (is_among(program, "tr cut sed awk") && !input.empty() && !input.contains('\n') &&
               input.size() <= longest_filtered_text && is_known(join(command.words, ""))) {
        machine.spend(256 * join(command.words, "").size());
        line = filtered_line(input, command);
    } else if (program == "basename" && arguments.size() == 1 && is_known(arguments[0])) {
        line = name_of(arguments[0]);
    } else if (program == "dirname" && arguments.size() == 1 && arguments[0].contains('/') &&
               is_known(name_of(arguments[0]))) {
        line = parent_of(arguments[0]);
    } else if (is_among(program, "realpath readlink") && !arguments.empty() &&
               is_known(machine.path(arguments.back())) && arguments.back().contains('/')) {
        line = Machine::absolute(machine.path(arguments.back()));
    }
    return line ? std::optional(Result{{}, *line + "\n"}) : std::nullopt;
}

} // namespace rigup::importing
