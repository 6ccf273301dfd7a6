// The shortest way to write a set of variants as a matrix.
#include "import/outline.hpp"

#include <set>

namespace rigup::importing {
namespace {

constexpr size_t most_combinations = 2048;

/// Entries of `exclude` that leave only `variants`, or nothing when a list of them all is as short.
std::optional<std::vector<StringMap>> exclusions(const Outline& outline, const std::vector<StringMap>& variants) {
    std::vector<StringMap> combinations{{}};
    for (const auto& [key, values] : outline.axes) {
        if (combinations.size() * values.size() > most_combinations) {
            return std::nullopt;
        }
        std::vector<StringMap> longer;
        for (const auto& combination : combinations) {
            for (const auto& value : values) {
                longer.emplace_back(combination)[key] = value;
            }
        }
        combinations = std::move(longer);
    }
    const std::set<StringMap> wanted(variants.begin(), variants.end());
    std::vector<StringMap> entries;
    for (const auto& combination : combinations) {
        if (wanted.contains(combination) ||
            std::ranges::any_of(entries, [&](auto& entry) { return std::ranges::includes(combination, entry); })) {
            continue;
        }
        StringMap& entry = entries.emplace_back(combination);
        for (const auto& [key, value] : combination) {
            entry.erase(key);
            if (std::ranges::any_of(variants, [&](auto& variant) { return std::ranges::includes(variant, entry); })) {
                entry[key] = value;
            }
        }
        if (2 * entries.size() > variants.size()) {
            return std::nullopt;
        }
    }
    return entries;
}

std::vector<StringMap> without_repeats(std::vector<StringMap> variants) {
    std::set<StringMap> seen;
    std::erase_if(variants, [&](const StringMap& variant) { return !seen.insert(variant).second; });
    return variants;
}

} // namespace

void outline_matrix(Outline& outline, const Strings& keys, const std::vector<StringMap>& variants) {
    std::vector<StringMap> narrowed(variants.size());
    for (const auto& key : keys) {
        Strings& values = outline.axes.emplace_back(key, Strings()).second;
        for (size_t row = 0; row < variants.size(); ++row) {
            const std::string value = value_of(variants[row], key);
            narrowed[row][key] = value;
            if (!std::ranges::contains(values, value)) {
                values.push_back(value);
            }
        }
    }
    narrowed = without_repeats(std::move(narrowed));
    if (auto entries = exclusions(outline, narrowed)) {
        outline.exclude = std::move(*entries);
        return;
    }
    std::vector<StringMap> everywhere = narrowed;
    for (auto& variant : everywhere) {
        variant.erase("platform");
    }
    everywhere = without_repeats(std::move(everywhere));
    const bool is_on_every_platform = everywhere.size() * outline.axes.front().second.size() == narrowed.size();
    outline.include = is_on_every_platform ? everywhere : narrowed;
}

} // namespace rigup::importing
