#include "toolkits/cuda_packages.hpp"

#include "base/version.hpp"
#include "toolkits/cuda.hpp"
#include "toolkits/versions.hpp"

namespace rigup {

const CudaRelease* known_release(const Recipe& recipe) {
    const std::string release = cuda_release_of(recipe);
    Strings versions;
    for (const auto& row : cuda_releases) {
        if (row.version == release) {
            return &row;
        }
        versions.emplace_back(row.version);
    }
    if (Version(release) < Version(versions.back())) {
        throw recipe.cuda.version.origin.error("there is no CUDA {} to provision", release)
            .with_hint("the releases are " + join(versions, ", ") + " and newer");
    }
    return nullptr;
}

const CudaComponent* component_named(std::string_view word) {
    const auto* alias = std::ranges::find(cuda_component_aliases, word, [](const auto& row) { return row.first; });
    const auto* found = std::ranges::find(cuda_components, alias != cuda_component_aliases.end() ? alias->second : word,
                                          &CudaComponent::word);
    return found == cuda_components.end() ? nullptr : found;
}

CudaPackage::CudaPackage(const Written& written) : reason(written) {
    const size_t end = std::min(written.text.find_first_of(" =<>"), written.text.size());
    typed = replace_all(written.text.substr(0, end), "_", "-");
    range = version_range({std::string(trim(written.text.substr(end), " =")), written.key, written.origin});
    std::string_view name = typed;
    std::ignore = consume(name, "cuda-") || consume(name, "lib");
    for (const std::string_view ending : {"-dev", "-devel", "-static"}) {
        if (name.ends_with(ending)) {
            name.remove_suffix(ending.size());
            suffix = ending == "-static" ? "-static" : "-dev";
        }
    }
    word = name;
    component = component_named(word);
}

std::vector<CudaPackage> packages_of(const Recipe& recipe) {
    WrittenList words = recipe.cuda.packages;
    if (words.empty()) {
        words.push_back({"nvcc", "cuda.packages", recipe.cuda.version.origin});
        for (const char* word : cuda_packages_for_torch) {
            if (recipe.torch.version) {
                words.push_back({word, "cuda.packages", recipe.cuda.version.origin});
            }
        }
    }
    std::vector<CudaPackage> packages(words.begin(), words.end());
    for (const auto& package : packages) {
        if (package.component == nullptr && package.word != "toolkit" && known_release(recipe) != nullptr) {
            Strings known{"toolkit"};
            for (const auto& component : cuda_components) {
                known.emplace_back(component.word);
                if (component.form == CudaComponent::Form::split) {
                    known.push_back(known.back() + "-dev");
                }
            }
            const std::string near = suggestion(package.word + package.suffix, known);
            throw package.reason.origin.error("CUDA has no package `{}`", package.typed)
                .with_hint((near.empty() ? "" : near + " ") + "The packages are " + join(known, ", "));
        }
        if (package.range != "*" &&
            (package.component == nullptr || package.component->form != CudaComponent::Form::product)) {
            throw package.reason.origin.error("`{}` takes its version from `cuda.version`", package.typed);
        }
    }
    return packages;
}

} // namespace rigup
