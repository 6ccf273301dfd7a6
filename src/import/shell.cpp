// Plays a bash script on the model of the runner.
#include "import/commands.hpp"
#include "import/shell_syntax.hpp"
#include "import/shell_words.hpp"

namespace rigup::importing {
namespace {

constexpr size_t work_of_a_command = 64;

/// `NAME=`, or `NAME+=`; 0 for a word that assigns nothing.
size_t assignment_size(std::string_view word) {
    const std::string_view name = cut(word, "=").first;
    return word.contains('=') && is_identifier(name.substr(0, name.size() - (name.ends_with('+') ? 1 : 0)))
               ? name.size() + 1
               : 0;
}

class Shell {
public:
    using Kind = ShellNode::Kind;

    Shell(Machine& machine, const Script& script)
        : machine_(machine), script_(script),
          expander_{machine, [this](std::string_view text) { return output_of(text); }} {}

    Result play_text(std::string_view text) {
        machine_.spend(text.size());
        ShellNode parsed;
        try {
            parsed = parse_shell(text);
        } catch (const Error& error) {
            machine_.has_hidden_variables = true;
            machine_.miss(fmt::format("it can't be read as a shell script: {}", error.what()));
            return {{true, "a script that can't be read"}, unknown("a script that can't be read")};
        }
        return play(parsed, "");
    }

    void set_arguments(const Strings& arguments) {
        for (size_t number = 1; number <= 9; ++number) {
            machine_.process.variables[std::to_string(number)] = {number <= arguments.size() ? arguments[number - 1]
                                                                                             : ""};
        }
        machine_.process.variables["@"] = {join(arguments, array_separator)};
        machine_.process.variables["#"] = {std::to_string(arguments.size())};
    }

private:
    /// What `exit`, `return`, `break` or `continue` has left to skip.
    enum class Leaving : uint8_t { nothing, round, loop, function, script };

    Scoped<Machine::Process> subprocess() {
        machine_.spend(machine_.process.variables.size() * 16);
        return {machine_.process, machine_.process};
    }

    std::string output_of(std::string_view text) {
        const auto process = subprocess();
        const Scoped leaving(leaving_, Leaving::nothing);
        const Scoped inner(is_inner_, true);
        const Scoped tested(is_tested_, false);
        std::string output = play_text(text).output;
        return output.erase(output.find_last_not_of('\n') + 1);
    }

    Truth test(const ShellNode& node) {
        const Scoped tested(is_tested_, true);
        return play(node, "").status;
    }

    static void append(Result& all, const Result& next, const Truth& condition = {}) {
        all.status = condition.doubt.empty() ? next.status : condition;
        all.output += condition.doubt.empty() || next.output.empty() ? next.output : unknown(condition.doubt);
    }

    /// Plays `node` unless `condition` is false.
    void play_if(const Truth& condition, const ShellNode& node, Result& all) {
        if (!condition.is(false)) {
            const auto doubt = under(machine_, condition);
            append(all, play(node, ""), condition);
        }
    }

    Result play(const ShellNode& node, std::string input) {
        if (leaving_ != Leaving::nothing) {
            return {};
        }
        const auto level = deeper(machine_);
        const Scoped origin(machine_.here.origin, is_inner_ ? machine_.here.origin : script_.origin_of(node.line));
        const auto doubt = under(machine_, {true, may_have_left_});
        machine_.spend(work_of_a_command + input.size());
        for (const auto& [operation, target] : node.redirections) {
            input = operation == "<<'"   ? target
                    : operation == "<<"  ? expander_.here_document(target)
                    : operation == "<<<" ? expander_.text(target) + "\n"
                    : operation == "<"   ? machine_.read(expander_.text(target))
                                         : std::string(input);
        }
        Result result = play_kind(node, std::move(input));
        for (const auto& [operation, target] : node.redirections) {
            if (is_among(trim(operation, "1&"), "> >> >|")) {
                const std::string output = std::exchange(result.output, "");
                const Scoped what(machine_.here.what, std::string("a write to a file"));
                operation.ends_with('&')
                    ? void()
                    : write_to_file(machine_, expander_.text(target), output, operation.ends_with(">>"));
            }
        }
        machine_.spend(result.output.size());
        return result;
    }

    Result play_kind(const ShellNode& node, std::string input) {
        Result result;
        switch (node.kind) {
        case Kind::command: return play_simple(node, std::move(input));
        case Kind::sequence:
            for (const auto& child : node.children) {
                append(result, play(child, ""));
            }
            break;
        case Kind::pipeline:
            for (const auto& child : node.children) {
                result = play(child, std::exchange(input, ""));
                input = result.output;
            }
            break;
        case Kind::chain: return play_chain(node);
        case Kind::negation: return {!test(node.children.front())};
        case Kind::subshell: {
            const auto process = subprocess();
            const Scoped leaving(leaving_, Leaving::nothing);
            return play(node.children.front(), "");
        }
        case Kind::branch:
        case Kind::choice: return play_branches(node);
        case Kind::each: return play_each(node);
        case Kind::repeat:
            for (const auto& child : node.children) {
                play_if({true, "a loop"}, child, result);
            }
            break;
        case Kind::function:
            functions_[node.words.front()] = std::make_shared<const ShellNode>(node.children.front());
            machine_.spend(script_.text.size() / 16);
            break;
        }
        return result;
    }

    Result play_chain(const ShellNode& node) {
        Result result;
        for (size_t at = 0; at < node.children.size(); ++at) {
            const bool is_or = at > 0 && node.words[at - 1] == "||";
            const Scoped tested(is_tested_, is_tested_ || (at < node.words.size() && node.words[at] == "||"));
            const Truth before = result.status;
            if (const Truth runs = is_or ? !before : before; !runs.is(false)) {
                const auto doubt = under(machine_, runs);
                const Result next = play(node.children[at], "");
                append(result, next, runs);
                result.status = is_or ? before.either(next.status) : before.both(next.status);
            }
        }
        return result;
    }

    Result play_branches(const ShellNode& node) {
        const bool is_case = node.kind == Kind::choice;
        const std::string subject = is_case ? expander_.text(node.words.front()) : "";
        Result result;
        Truth is_reached;
        for (size_t at = 0; at < node.children.size() && !is_reached.is(false); ++at) {
            Truth holds{!is_case};
            for (const auto& word : is_case ? node.children[at].words : Strings()) {
                const std::string pattern = expander_.pattern(word);
                holds = holds.either(
                    {pattern_matches(pattern, subject), pattern == "*" ? "" : source_of(subject + pattern)});
            }
            if (!is_case && at + 1 < node.children.size()) {
                const auto doubt = under(machine_, is_reached);
                holds = test(node.children[at++]);
            }
            play_if(is_reached.both(holds), node.children[at], result);
            is_reached = is_reached.both(!holds);
        }
        return result;
    }

    Result play_each(const ShellNode& node) {
        Result result;
        for (const auto& value : expanded(std::span(node.words).subspan(1))) {
            const bool is_pattern = value.find_first_of("*?{") != std::string::npos;
            machine_.assign(node.words.front(), is_pattern ? unknown("the files that match a pattern") : value, false);
            play_if({true, is_pattern ? "the files that match a pattern" : source_of(value)}, node.children.front(),
                    result);
            if (leaving_ == Leaving::round || leaving_ == Leaving::loop) {
                if (std::exchange(leaving_, Leaving::nothing) == Leaving::loop) {
                    break;
                }
            }
        }
        return result;
    }

    Strings expanded(std::span<const std::string> words) {
        Strings all;
        for (const auto& word : words) {
            all.append_range(expander_.fields(word));
        }
        return all;
    }

    std::pair<std::string, std::string> assignment(std::string_view word) {
        const size_t size = assignment_size(word);
        const std::string name(trim(word.substr(0, size), "+="));
        const std::string_view written = word.substr(size);
        const bool is_array = written.starts_with('(') && written.ends_with(')');
        std::string value =
            word[size - 2] == '+' ? machine_.variable(name) + std::string(is_array ? array_separator : "") : "";
        if (!is_array) {
            return {name, value + expander_.text(written)};
        }
        return {name, value + join(expanded(shell_words_in(written.substr(1, written.size() - 2))), array_separator)};
    }

    void declare(const ShellNode& node) {
        const bool exports = node.words.front() == "export" || std::ranges::contains(node.words, "-x");
        for (const auto& word : std::span(node.words).subspan(1)) {
            for (const auto& field : assignment_size(word) > 0 ? Strings{word} : expander_.fields(word)) {
                const auto [name, value] =
                    assignment_size(word) > 0 ? assignment(word) : std::pair<std::string, std::string>(cut(field, "="));
                if (!is_known(name)) {
                    machine_.has_hidden_variables = true;
                    machine_.miss("it sets variables that depend on " + source_of(name));
                } else if (is_identifier(name) && (field.contains('=') || machine_.process.variables.contains(name))) {
                    machine_.assign(name, field.contains('=') ? value : machine_.variable(name), exports);
                }
            }
        }
    }

    void leave(const Strings& words) {
        const std::string& word = words.front();
        if (machine_.doubt.empty()) {
            leaving_ = word == "exit"     ? Leaving::script
                       : word == "return" ? Leaving::function
                       : word == "break"  ? Leaving::loop
                                          : Leaving::round;
            if (word == "exit" && words.size() > 1 && words[1] != "0" && !is_inner_) {
                const Scoped what(machine_.here.what, std::string("`exit`"));
                machine_.miss("the script fails here, so the rest of it is not read");
            }
        } else if (word != "exit" || words.size() == 1 || words[1] == "0") {
            may_have_left_ = machine_.doubt;
        }
    }

    Result call(const Strings& words) {
        const auto body = functions_.at(words.front());
        const Strings outer = split(machine_.variable("@"), array_separator);
        const Scoped left(may_have_left_, may_have_left_);
        set_arguments({words.begin() + 1, words.end()});
        Result result = play(*body, "");
        set_arguments(outer);
        leaving_ = leaving_ == Leaving::script ? leaving_ : Leaving::nothing;
        return result;
    }

    Result play_simple(const ShellNode& node, std::string input) {
        Command command{.input = std::move(input), .is_tested = is_tested_};
        const auto first =
            std::ranges::find_if(node.words, [](const std::string& word) { return assignment_size(word) == 0; });
        for (const auto& word : std::span(node.words.begin(), first)) {
            auto [name, value] = assignment(word);
            first == node.words.end() ? machine_.assign(name, value, false) : void(command.assignments[name] = value);
        }
        if (first == node.words.end()) {
            return {};
        }
        if (is_among(*first, "export declare local readonly typeset")) {
            declare(node);
            return {};
        }
        for (auto word = first; *first == "[[" && word != node.words.end(); ++word) {
            const bool is_pattern = word != first && is_among(word[-1], "== = !=");
            command.words.push_back(is_pattern ? expander_.pattern(*word) : expander_.text(*word));
        }
        command.words = *first == "[[" ? command.words : expanded({first, node.words.end()});
        const std::string program = command.words.empty() ? ":" : command.words.front();
        if (functions_.contains(program)) {
            return call(command.words);
        }
        if (is_among(program, "exit return break continue")) {
            leave(command.words);
        } else if (program == "eval") {
            const Scoped inner(is_inner_, true);
            const std::string text = join({command.words.begin() + 1, command.words.end()}, " ");
            return is_among(source_of(text), "*conda* *mamba*") ? Result() : play_text(text);
        } else if (is_among(program, "unset read")) {
            for (const auto& name : Options(command.words, "").operands) {
                program == "read" || !machine_.doubt.empty() ? machine_.assign(name, unknown("`read`"), false)
                                                             : void(machine_.process.variables.erase(name));
            }
        } else if (program == "shift") {
            Strings rest = split(machine_.variable("@"), array_separator);
            const size_t count = std::min<size_t>(parse_count(command.words.back()).value_or(1), rest.size());
            rest.erase(rest.begin(), rest.begin() + static_cast<ptrdiff_t>(count));
            set_arguments(machine_.doubt.empty() ? rest : Strings(9, unknown(machine_.doubt)));
        } else {
            return program.starts_with("((") ? Result{{true, "arithmetic"}}
                                             : play_command(machine_, std::move(command));
        }
        return {};
    }

    Machine& machine_;
    const Script& script_;
    WordExpander expander_;
    std::map<std::string, std::shared_ptr<const ShellNode>> functions_;
    Leaving leaving_ = Leaving::nothing;
    /// What an earlier `exit` depended on.
    std::string may_have_left_;
    bool is_tested_ = false;
    /// In `$( )` or `eval`, whose lines are not the script's.
    bool is_inner_ = false;
};

} // namespace

Result play_shell(Machine& machine, const Script& script, const Strings& arguments) {
    Shell shell(machine, script);
    shell.set_arguments(arguments);
    const Scoped what(machine.here.what, std::string("the script"));
    return shell.play_text(script.text);
}

} // namespace rigup::importing
