#include "base/version.hpp"
#include "toolkits/cuda.hpp"
#include "toolkits/cuda_tables.hpp"

namespace rigup {
namespace {

/// Written as 9.0, 90, sm_90, 9.0a or 9.0+PTX.
struct GpuArchitecture {
    GpuArchitecture(std::string_view text, const Origin& origin) {
        std::string_view rest = text;
        with_ptx = rest.ends_with("+ptx");
        rest.remove_suffix(with_ptx ? 4 : 0);
        std::ignore = consume(rest, "sm_") || consume(rest, "sm");
        if (rest.ends_with('a') || rest.ends_with('f')) {
            suffix = rest.back();
            rest.remove_suffix(1);
        }
        capability = rest;
        if (!rest.contains('.') && rest.size() > 1) {
            capability.insert(capability.size() - 1, ".");
        }
        const auto [major, minor] = cut(capability, ".");
        if (!parse_count(major) || minor.size() != 1 || !parse_count(minor)) {
            throw origin.error("`{}` is not a GPU architecture", text).with_hint("write one as 8.9, 9.0a or 9.0+PTX");
        }
    }

    std::string capability;
    std::string suffix;
    bool with_ptx = false;
};

bool is_built_by(const CudaArchitecture& row, const Version& cuda) {
    return cuda >= Version(row.since) && (row.until.empty() || cuda < Version(row.until));
}

void require_support(const GpuArchitecture& architecture, const std::string& release, const Origin& origin) {
    const Version cuda(release);
    const auto* row = std::ranges::find(cuda_architectures, architecture.capability, &CudaArchitecture::capability);
    bool is_supported =
        row != cuda_architectures.end() ? is_built_by(*row, cuda) : cuda > Version(cuda_releases.back().version);
    for (const auto& rule : cuda_architecture_suffixes) {
        if (architecture.suffix.contains(rule.letter)) {
            is_supported &=
                cuda >= Version(rule.since) && Version(architecture.capability) >= Version(rule.oldest_capability);
        }
    }
    if (!is_supported) {
        Strings supported;
        for (const auto& other : cuda_architectures) {
            if (is_built_by(other, cuda)) {
                supported.emplace_back(other.capability);
            }
        }
        const bool is_too_old = row != cuda_architectures.end() && cuda < Version(row->since);
        throw origin
            .error("CUDA {} can't build for architecture {}{}", release, architecture.capability, architecture.suffix)
            .with_hint(fmt::format("it builds for {}{}", join(supported, ", "),
                                   is_too_old ? fmt::format("; {} needs CUDA {}", row->capability, row->since) : ""));
    }
}

} // namespace

StringMap cuda_architecture_variables(const Recipe& recipe) {
    Strings for_cmake;
    Strings for_torch;
    for (const auto& item : recipe.cuda.arch) {
        for (const auto& text : split(item.text, " ;,")) {
            const GpuArchitecture architecture(text, item.origin);
            require_support(architecture, cuda_release_of(recipe), item.origin);
            const std::string name = architecture.capability + architecture.suffix;
            for_cmake.push_back(replace_all(name, ".", "") + (architecture.with_ptx ? "" : "-real"));
            for_torch.push_back(name + (architecture.with_ptx ? "+PTX" : ""));
        }
    }
    if (for_cmake.empty()) {
        return {};
    }
    return {{"CUDAARCHS", join(for_cmake, ";")}, {"TORCH_CUDA_ARCH_LIST", join(for_torch, ";")}};
}

} // namespace rigup
