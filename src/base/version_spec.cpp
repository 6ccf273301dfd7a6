#include "base/version_spec.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <array>

namespace rigup {

VersionSpec::VersionSpec(std::string_view text) : text_(lowercase(text)) {
    std::erase_if(text_, [](char c) { return whitespace.contains(c); });
    std::string_view rest = text_;
    try {
        root_ = parse_group(rest, Test::any_of, 0);
        if (!rest.empty()) {
            throw Error("unexpected `{}`", rest);
        }
    } catch (Error& error) {
        error.wrap(fmt::format("`{}` is not a version or a range of versions", text));
        throw;
    }
}

VersionSpec::Term VersionSpec::parse_group(std::string_view& rest, Test test, int depth) {
    if (depth > 16) {
        throw Error("it is nested too deeply");
    }
    Term group{.test = test};
    do {
        if (test == Test::any_of) {
            group.terms.push_back(parse_group(rest, Test::all_of, depth));
        } else if (consume(rest, "(")) {
            group.terms.push_back(parse_group(rest, Test::any_of, depth + 1));
            if (!consume(rest, ")")) {
                throw Error("a `)` is missing");
            }
        } else {
            const auto comparison = rest.substr(0, rest.find_first_of(",|()"));
            rest.remove_prefix(comparison.size());
            group.terms.push_back(parse_comparison(comparison));
        }
    } while (consume(rest, test == Test::any_of ? "|" : ","));
    return group.terms.size() == 1 ? std::move(group.terms.front()) : std::move(group);
}

VersionSpec::Term VersionSpec::parse_comparison(std::string_view text) {
    constexpr std::array<std::pair<std::string_view, Test>, 8> operators{{{"==", Test::equal},
                                                                          {"!=", Test::unequal},
                                                                          {"<=", Test::at_most},
                                                                          {">=", Test::at_least},
                                                                          {"~=", Test::compatible},
                                                                          {"<", Test::less},
                                                                          {">", Test::greater},
                                                                          {"=", Test::prefix}}};
    const auto* const found = std::ranges::find_if(operators, [&](auto& entry) { return consume(text, entry.first); });
    Test test = found == operators.end() ? Test::equal : found->second;
    if (text.ends_with('*')) {
        const std::string_view stem = text.substr(0, text.find_last_not_of(".*") + 1);
        if (stem.empty() && (test == Test::equal || test == Test::prefix || test == Test::at_least)) {
            return {};
        }
        if (!stem.contains('*')) {
            text = stem;
            test = test == Test::equal ? Test::prefix : test == Test::unequal ? Test::not_prefix : test;
        }
    }
    if (text.contains('*') && (test == Test::equal || test == Test::prefix)) {
        return {.test = Test::glob, .pattern = std::string(text)};
    }
    return {.test = test, .version = Version(text)};
}

bool VersionSpec::Term::matches(const Version& candidate, std::string_view spelling) const {
    const auto holds = [&](const Term& term) { return term.matches(candidate, spelling); };
    if (!version) {
        return test == Test::glob     ? glob_matches(pattern, spelling)
               : test == Test::all_of ? std::ranges::all_of(terms, holds)
                                      : std::ranges::any_of(terms, holds);
    }
    switch (test) {
    case Test::unequal: return candidate != *version;
    case Test::less: return candidate < *version;
    case Test::at_most: return candidate <= *version;
    case Test::greater: return candidate > *version;
    case Test::at_least: return candidate >= *version;
    case Test::prefix: return candidate.starts_with(*version);
    case Test::not_prefix: return !candidate.starts_with(*version);
    case Test::compatible: return candidate.is_compatible_with(*version);
    default: return candidate == *version;
    }
}

bool VersionSpec::matches(const Version& version, std::string_view spelling) const {
    return root_.matches(version, spelling);
}

} // namespace rigup
