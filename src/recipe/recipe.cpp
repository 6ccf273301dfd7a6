#include "recipe/recipe.hpp"

namespace rigup {
namespace {

Strings texts_of(const WrittenList& list) {
    Strings texts;
    for (const auto& item : list) {
        texts.push_back(item.text);
    }
    return texts;
}

std::string as_set(Strings items) {
    sort_unique(items);
    return join(items, "; ");
}

} // namespace

StringMap Recipe::lock_inputs() const {
    Strings archive_lines;
    for (const auto& archive : archives) {
        archive_lines.push_back(archive.url.text + (archive.sha256.empty() ? "" : " sha256 " + archive.sha256) +
                                (archive.strip == 0 ? "" : fmt::format(" strip {}", archive.strip)) +
                                (archive.into.empty() ? "" : " into " + archive.into));
    }
    StringMap inputs{{"glibc", glibc.text},
                     {"base", base.text},
                     {"python", python.text},
                     {"gcc", gcc.text},
                     {"cuda.version", cuda.version.text},
                     {"cuda.packages", as_set(texts_of(cuda.packages))},
                     {"cuda.from", cuda.from.text},
                     {"torch.version", torch.version.text},
                     {"torch.backend", torch.backend.text},
                     {"torch.channel", torch.channel.text},
                     {"torch.from", torch.from.text},
                     {"torch.with", as_set(texts_of(torch.companions))},
                     {"conda.channels", join(conda.channels, "; ")},
                     {"conda.packages", as_set(texts_of(conda.packages))},
                     {"pip.packages", as_set(texts_of(pip.packages))},
                     {"pip.constraints", as_set(texts_of(pip.constraints))},
                     {"pip.index", pip.index},
                     {"pip.extra-indexes", join(pip.extra_indexes, "; ")},
                     {"pip.find-links", as_set(pip.find_links)},
                     {"pip.allow-source", as_set(pip.allow_source)},
                     {"pip.pre", pip.allow_prereleases ? "true" : ""},
                     {"archives", as_set(archive_lines)}};
    // Keys that a recipe does not use leave no trace, so later versions can add keys without making locks stale.
    std::erase_if(inputs, [](const auto& input) { return input.second.empty(); });
    return inputs;
}

} // namespace rigup
