#include "sources/conda/match_spec.hpp"

#include "base/error.hpp"
#include "base/url.hpp"

namespace rigup::conda {
namespace {

/// Splits at each `separator` that is outside quotes, brackets and parentheses.
std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separator) {
    std::vector<std::string_view> pieces;
    size_t start = 0;
    int depth = 0;
    char quote = '\0';
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (quote != '\0') {
            quote = c == quote ? '\0' : quote;
        } else if (c == '"' || c == '\'') {
            quote = c;
        } else if (c == '[' || c == '(') {
            if (++depth > 16) {
                throw Error("it is nested too deeply");
            }
        } else if (c == ']' || c == ')') {
            --depth;
        } else if (depth == 0 && at >= start && text.substr(at).starts_with(separator)) {
            pieces.push_back(trim(text.substr(start, at - start)));
            start = at + separator.size();
        }
    }
    pieces.push_back(trim(text.substr(start)));
    return pieces;
}

std::string_view unquoted(std::string_view text) {
    text = trim(text);
    const bool is_quoted =
        text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
    return is_quoted ? text.substr(1, text.size() - 2) : text;
}

void read_channel(std::string_view text, MatchSpec& spec) {
    const std::string_view last = name_of(text);
    const bool has_subdir = text.contains('/') && (last == "noarch" || last.starts_with("linux-") ||
                                                   last.starts_with("osx-") || last.starts_with("win-"));
    spec.channel = has_subdir ? parent_of(text) : text == "*" ? "" : text;
    spec.subdir = has_subdir ? last : "";
}

void read_bracket(std::string_view text, MatchSpec& spec) {
    for (const auto pair : split_outside_brackets(text, ",")) {
        const std::string key = lowercase(trim(cut(pair, "=").first));
        const std::string_view value = unquoted(cut(pair, "=").second);
        if (key == "version") {
            spec.version = VersionSpec(value);
        } else if (key == "build") {
            spec.build = value;
        } else if (key == "build_number") {
            spec.build_number = VersionSpec(value);
        } else if (key == "channel") {
            read_channel(value, spec);
        } else if (key == "subdir") {
            spec.subdir = value;
        } else if (key == "when") {
            spec.condition = value;
        } else if (key == "extras" || key == "flags") {
            (key == "extras" ? spec.extras : spec.flags) = split(value, "[],\"'");
        } else if (key == "md5" || key == "sha256" || key == "fn" || key == "license") {
            spec.exact_fields[key] = lowercase(value);
        } else {
            throw Error("`{}` can't stand in its brackets", key)
                .with_hint("quote a value that has a comma, as in [version=\">=1,<2\"]");
        }
    }
}

/// `1.8` and `=1.8=b` are exact, `=1.8` is any 1.8.
void read_version_and_build(std::string_view text, MatchSpec& spec) {
    constexpr std::string_view operators = "=<>!~,|(";
    std::string joined;
    for (const auto& word : split(text, whitespace)) {
        const bool continues = joined.empty() || operators.contains(joined.back()) || word.find_first_of(",|)") == 0;
        joined += (continues ? "" : " ") + word;
    }
    size_t end = 0;
    while (end < joined.size() && joined[end] != ' ' &&
           (joined[end] != '=' || end == 0 || operators.contains(joined[end - 1]))) {
        ++end;
    }
    std::string_view version = std::string_view(joined).substr(0, end);
    if (end < joined.size()) {
        spec.build = joined.substr(end + 1);
        if (spec.build.empty() || spec.build.find_first_of(" <>=") != std::string::npos) {
            throw Error("`{}` is not a build string", spec.build).with_hint("join limits with a comma, as in >=1,<2");
        }
    }
    const bool has_single_equals = version.starts_with('=') && !version.starts_with("==");
    if (has_single_equals && end < joined.size()) {
        version.remove_prefix(1);
    }
    if (!version.empty()) {
        spec.version = VersionSpec(version);
    }
}

} // namespace

MatchSpec::MatchSpec(std::string_view text) {
    try {
        std::string_view rest = trim(cut(text, " #").first);
        // The brackets of an IPv6 address come before the channel's last slash.
        const size_t channel_end =
            rest.substr(0, rest.find('[', is_url(rest) ? rest.find('/', rest.find("://") + 3) : 0)).rfind("::");
        if (channel_end != std::string_view::npos) {
            read_channel(rest.substr(0, channel_end), *this);
            rest.remove_prefix(channel_end + 2);
        }
        const auto [positional, bracket] = cut(rest, "[");
        const size_t name_end = std::min(positional.find_first_of(" \t=<>!~"), positional.size());
        name = lowercase(positional.substr(0, name_end));
        if (name.empty() ||
            !std::ranges::all_of(name, [](char c) { return is_word_character(c) || c == '-' || c == '.'; })) {
            throw Error("it does not start with a package's name");
        }
        read_version_and_build(positional.substr(name_end), *this);
        if (rest.contains('[')) {
            if (!bracket.ends_with(']')) {
                throw Error("a `]` is missing");
            }
            read_bracket(bracket.substr(0, bracket.size() - 1), *this);
        }
    } catch (Error& error) {
        error.wrap(fmt::format("`{}` is not a conda package specification", text));
        throw;
    }
}

bool MatchSpec::matches(const Record& record) const {
    const Artifact& artifact = record.artifact;
    if (!record.version || !version.matches(*record.version, artifact.version) ||
        !glob_matches(build, artifact.build)) {
        return false;
    }
    const auto has_field = [&](const auto& field) {
        const auto& [key, value] = field;
        return glob_matches(value, lowercase(key == "md5"      ? artifact.md5
                                             : key == "sha256" ? artifact.sha256
                                             : key == "fn"     ? artifact.file_name()
                                                               : artifact.license));
    };
    const auto has_flag = [&](const std::string& wanted) {
        return std::ranges::any_of(record.flags, [&](const auto& flag) { return glob_matches(wanted, flag); });
    };
    return is_simple() || ((subdir.empty() || subdir == record.subdir) &&
                           build_number.matches(std::to_string(artifact.build_number)) &&
                           std::ranges::all_of(exact_fields, has_field) && std::ranges::all_of(flags, has_flag));
}

std::string MatchSpec::simple_form() const {
    if (build != "*") {
        return fmt::format("{} {} {}", name, version.text(), build);
    }
    return version.text() == "*" ? name : name + " " + version.text();
}

bool MatchSpec::pins_a_version() const {
    return version.text() != "*" && version.text().find_first_of("<>|!~") == std::string::npos;
}

bool MatchSpec::is_simple() const {
    return subdir.empty() && build_number.text() == "*" && exact_fields.empty() && flags.empty();
}

bool condition_holds(std::string_view condition, const std::function<bool(const MatchSpec&)>& is_installed) {
    const auto term_holds = [&](std::string_view term) {
        return term.starts_with('(') && term.ends_with(')')
                   ? condition_holds(term.substr(1, term.size() - 2), is_installed)
                   : is_installed(MatchSpec(term));
    };
    return std::ranges::any_of(split_outside_brackets(condition, " or "), [&](std::string_view alternative) {
        return std::ranges::all_of(split_outside_brackets(alternative, " and "), term_holds);
    });
}

} // namespace rigup::conda
