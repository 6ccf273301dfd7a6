#include "handoff/activation.hpp"

#include "base/process.hpp"
#include "base/record_file.hpp"
#include "outputs/prefix_state.hpp"

#include <simdjson.h>

namespace rigup {
namespace {

/// A cached activation may depend on these, which are no secrets, and on nothing else of the caller's.
constexpr std::array public_variables{"PATH",
                                      "HOME",
                                      "USER",
                                      "LANG",
                                      "LC_ALL",
                                      "TERM",
                                      "SHELL",
                                      "PWD",
                                      "CI",
                                      "CC",
                                      "CXX",
                                      "HOST",
                                      "LD_LIBRARY_PATH",
                                      "CMAKE_PREFIX_PATH",
                                      "CUDA_HOME"};
/// What bash sets by itself.
constexpr std::array shell_variables{"_", "SHLVL", "PWD", "OLDPWD"};

using CachedActivation = std::pair<uint64_t, EnvironmentChange>;

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
    auto files = list_directory(folder);
    std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
    return files;
}

void read_declared(const fs::path& file, std::string_view pointer, StringMap& variables) {
    in_context("cannot read " + file.string(), [&] {
        simdjson::dom::parser parser;
        const simdjson::dom::element document = parser.parse(read_file(file));
        if (simdjson::dom::object declared; document.at_pointer(pointer).get(declared) == simdjson::SUCCESS) {
            for (const auto [name, value] : declared) {
                if (is_identifier(name)) {
                    variables[std::string(name)] =
                        value.is_string() ? std::string(value.get_c_str()) : simdjson::minify(value);
                }
            }
        }
    });
}

bool has_word(std::string_view text, std::string_view word) {
    for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const size_t end = at + word.size();
        if ((at == 0 || !is_word_character(text[at - 1])) && (end == text.size() || !is_word_character(text[end]))) {
            return true;
        }
    }
    return false;
}

/// Whether the scripts may read variables that they do not name: through another file, or by indirection.
bool may_read_anything(const std::string& scripts) {
    for (const auto& line : split(scripts, "\n")) {
        if (!line.starts_with('#') &&
            (has_word(line, "source") || has_word(line, "printenv") || line.starts_with(". ") || line.contains(" . ") ||
             line.contains(";. ") || line.contains("${!"))) {
            return true;
        }
    }
    return false;
}

/// The caller's variables that the scripts read, or nothing when one of those may be a secret.
std::optional<Variables> public_inputs(const std::string& scripts, const Variables& caller, const StringMap& own) {
    Variables inputs;
    for (const auto& [name, value] : caller) {
        if (name == "_" || name == "SHLVL" || own.contains(name) || !has_word(scripts, name)) {
            continue;
        }
        if (!std::ranges::contains(public_variables, name)) {
            return std::nullopt;
        }
        inputs[name] = value;
    }
    return inputs;
}

EnvironmentChange run_scripts(const std::vector<fs::path>& scripts, Variables before, Reporter& reporter) {
    // A script's own output goes to stderr, and a name on stdout marks each one that starts.
    std::string program;
    for (const auto& script : scripts) {
        program += fmt::format("printf '%s\\0' {}; . {} >&2\n", shell_quote(script.filename().native()),
                               shell_quote(script.native()));
    }
    program += "printf '\\0'; /usr/bin/env -0";
    before.erase("BASH_ENV");
    const auto bash = find_program("bash", before).value_or("/bin/bash");
    const Outcome outcome = run_command({{bash, "--noprofile", "--norc", "-c", program}, before});
    const std::string_view nul("\0", 1);
    const auto [started, listing] = cut(outcome.output, std::string_view("\0\0", 2));
    if (listing.empty() || outcome.status != 0) {
        const Strings names = split(started, nul);
        throw Error("the activation script {} ended the shell with status {}", names.empty() ? "" : names.back(),
                    outcome.status)
            .because(outcome.errors.empty() ? "it printed nothing" : outcome.errors);
    }
    if (!trim(outcome.errors).empty()) {
        reporter.info("{}", trim(outcome.errors));
    }
    EnvironmentChange change;
    for (std::string_view rest = listing; !rest.empty(); rest = cut(rest, nul).second) {
        const auto [name, value] = cut(cut(rest, nul).first, "=");
        const auto old = before.extract(std::string(name));
        if ((!old || old.mapped() != value) && is_identifier(name) && !std::ranges::contains(shell_variables, name)) {
            change.set.emplace(name, value);
        }
    }
    for (const auto& [name, value] : before) {
        if (is_identifier(name) && !std::ranges::contains(shell_variables, name) && name != "PS1") {
            change.unset.push_back(name);
        }
    }
    return change;
}

/// Starting bash takes longer than all the rest of `rigup run`, so the last result is kept where that is safe.
EnvironmentChange effect_of_scripts(const fs::path& prefix, const std::vector<fs::path>& scripts,
                                    const EnvironmentChange& own, const Variables& caller, Reporter& reporter) {
    std::string text;
    for (const auto& script : scripts) {
        text.append(read_file(script)).append("\n");
    }
    const auto inputs = public_inputs(text, caller, own.set);
    if (!inputs) {
        return run_scripts(scripts, own.applied_to(caller), reporter);
    }
    const Variables before = own.applied_to(*inputs);
    Checksum key;
    key.update(text);
    for (const auto& [name, value] : before) {
        key.update(fmt::format("{}={}{}", name, value, '\0'));
    }
    // Scripts also look at which files the prefix has.
    key.update(std::to_string(status_of(record_path(prefix, "state")).value_or(FileStatus()).mtime_ns));
    const fs::path file = record_path(prefix, "activation");
    if (auto cached = load_record<CachedActivation>(file); cached && cached->first == key.finish()) {
        return std::move(cached->second);
    }
    if (may_read_anything(text)) {
        return run_scripts(scripts, own.applied_to(caller), reporter);
    }
    const CachedActivation fresh{key.finish(), run_scripts(scripts, before, reporter)};
    try {
        save_record(file, fresh);
    } catch (const Error& error) {
        reporter.debug("{}", error.what());
    }
    return fresh.second;
}

} // namespace

Variables EnvironmentChange::applied_to(Variables variables) const {
    for (const auto& name : unset) {
        variables.erase(name);
    }
    for (const auto& [name, value] : set) {
        variables[name] = value;
    }
    return variables;
}

EnvironmentChange activate(const fs::path& prefix, const Variables& caller, Reporter& reporter) {
    const std::string bin = prefix / "bin";
    const std::string path = value_of(caller, "PATH").empty() ? "/usr/local/bin:/usr/bin:/bin" : caller.at("PATH");
    EnvironmentChange change{.set = {{"RIGUP_PREFIX", prefix},
                                     {"CONDA_PREFIX", prefix},
                                     {"PATH", cut(path, ":").first == bin ? path : bin + ":" + path}}};
    for (const auto& file : files_in(prefix / "etc/conda/env_vars.d", ".json")) {
        read_declared(file, "", change.set);
    }
    if (const fs::path state = prefix / "conda-meta/state"; status_of(state)) {
        read_declared(state, "/env_vars", change.set);
    }
    if (const auto scripts = files_in(prefix / "etc/conda/activate.d", ".sh"); !scripts.empty()) {
        EnvironmentChange effect = effect_of_scripts(prefix, scripts, change, caller, reporter);
        change = {effect.applied_to(change.set), std::move(effect.unset)};
    }
    return change;
}

} // namespace rigup
