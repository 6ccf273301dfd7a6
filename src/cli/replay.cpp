#include "cli/replay.hpp"

#include <array>

namespace rigup::cli {
namespace {

bool is_plain_word(std::string_view text, std::string_view punctuation) {
    return std::ranges::all_of(text, [&](char c) { return is_word_character(c) || punctuation.contains(c); });
}

} // namespace

std::string quoted_if_needed(const std::string& word) {
    return !word.empty() && is_plain_word(word, "-+=.,/:") ? word : shell_quote(word);
}

bool is_public_override(std::string_view assignment) {
    constexpr std::array public_keys{"cuda",
                                     "gcc",
                                     "glibc",
                                     "matrix",
                                     "name",
                                     "platforms",
                                     "python",
                                     "rocm",
                                     "scripts",
                                     "torch",
                                     "build.memory-per-job",
                                     "build.resume",
                                     "build.timeout",
                                     "env.max_jobs"};
    const auto [key, value] = cut(assignment, "=");
    const std::string dotted = lowercase(trim(key)) + ".";
    return is_plain_word(value, "-+=.,;:<>!*[]{}'\" ") &&
           std::ranges::any_of(public_keys, [&](const std::string& name) { return dotted.starts_with(name + "."); });
}

Strings recipe_words(const Arguments& arguments) {
    Strings words;
    for (const char* option : {"--file", "--lockfile"}) {
        if (const fs::path path = arguments.value(option); !path.empty()) {
            words.insert(words.end(), {option, path.is_absolute() ? fs::proximate(path) : path});
        }
    }
    for (const auto& assignment : arguments.values("--set")) {
        words.insert(
            words.end(),
            {"--set", is_public_override(assignment) ? assignment : fmt::format("{}=...", cut(assignment, "=").first)});
    }
    if (arguments.has("--engine")) {
        words.insert(words.end(), {"--engine", arguments.value("--engine")});
    }
    return words;
}

std::string reproducing_command(Session& session, const Arguments& arguments, const Checkout& checkout) {
    Strings words{"rigup", "build", arguments.has("--frozen") ? "--frozen" : "--locked"};
    words.append_range(recipe_words(arguments));
    if (session.project().recipes.size() > 1) {
        words.insert(words.end(), {"--variant", selector_of(session.recipe(), session.project())});
    }
    for (const auto& variable : arguments.values("--env")) {
        words.insert(words.end(), {"--env", std::string(cut(variable, "=").first)});
    }
    for (const auto& mount : arguments.values("--mount")) {
        words.insert(words.end(), {"--mount", mount});
    }
    std::ranges::transform(words, words.begin(), quoted_if_needed);
    if (checkout.commit.empty()) {
        return join(words, " ");
    }
    const fs::path folder = fs::current_path().lexically_relative(checkout.root);
    return fmt::format("git checkout {} && {}{}", checkout.commit,
                       folder == "." ? "" : fmt::format("cd {} && ", quoted_if_needed("." / folder)), join(words, " "));
}

} // namespace rigup::cli
