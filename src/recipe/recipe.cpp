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

std::string repositories_text(const std::vector<Repository>& repos) {
    Strings lines;
    for (const auto& repo : repos) {
        Strings words{repo.location.text(), repo.suite, join(repo.components, " ")};
        for (const auto& mirror : repo.mirrors) {
            words.push_back("or " + mirror.text());
        }
        for (const auto& key : repo.keys) {
            words.push_back("key " + key.text());
        }
        words.push_back(repo.priority == Repository().priority ? "" : fmt::format("priority {}", repo.priority));
        words.emplace_back(repo.is_unsigned ? "unsigned" : "");
        words.emplace_back(repo.ignores_modules ? "module-hotfixes" : "");
        std::erase(words, "");
        lines.push_back(join(words, " "));
    }
    return join(lines, "; ");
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
                     {"base", is_from_scratch ? "scratch" : base.text},
                     {"python", python.text},
                     {"gcc", gcc.text},
                     {"cuda.version", cuda.version.text},
                     {"cuda.packages", as_set(texts_of(cuda.packages))},
                     {"cuda.from", cuda.from.text},
                     {"rocm.version", rocm.version.text},
                     {"rocm.packages", as_set(texts_of(rocm.packages))},
                     {"rocm.from", rocm.from.text},
                     {"apt.packages", as_set(texts_of(apt.packages))},
                     {"apt.repos", repositories_text(apt.repos)},
                     {"dnf.packages", as_set(texts_of(dnf.packages))},
                     {"dnf.modules", as_set(texts_of(dnf.modules))},
                     {"dnf.repos", repositories_text(dnf.repos)},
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
