// CUDA from NVIDIA's apt and dnf repositories.
#include "base/version.hpp"
#include "toolkits/cuda.hpp"
#include "toolkits/cuda_packages.hpp"
#include "toolkits/system_requests.hpp"

namespace rigup {
namespace {

/// The last updates of the releases that have no manifest, which are what their repositories' newest packages are.
constexpr std::array last_updates_without_manifest{"11.0.3", "11.1.1", "11.2.2", "11.3.1"};

/// With no base, the oldest distribution that has the release, since its builds run on most machines.
std::string nvidia_distribution(const Recipe& recipe, const Distribution& distribution, bool is_deb) {
    const Version cuda(recipe.cuda.version.text);
    const std::string version = value_of(distribution.release, "VERSION_ID");
    if (!is_deb) {
        const bool has_rhel7 = cuda < Version("12.5") && recipe.platform.processor == "x86_64";
        return distribution.id() == "amzn" ? "amzn" + version
                                           : fmt::format("rhel{}", distribution.major() != 0 ? distribution.major()
                                                                   : has_rhel7               ? 7
                                                                                             : 8);
    }
    if (distribution.major() == 0) {
        return cuda < Version("13") ? "ubuntu2004" : "ubuntu2204";
    }
    return distribution.id() == "debian" ? "debian" + version : "ubuntu" + replace_all(version, ".", "");
}

/// The names that a component has had, without the release.
Strings stems_of(const CudaComponent& component) {
    Strings stems = split(replace_all(component.redist, "_", "-"), " ");
    stems.insert(stems.begin(), std::string(cut(component.conda, "_").first));
    stems.insert(stems.begin() + 1,
                 fmt::format("cuda-{}", component.word == "sanitizer-api" ? "sanitizer" : component.word));
    if (component.word == "cccl") {
        stems.insert(stems.end(), {"cuda-thrust", "cuda-cudart-dev"});
    }
    return stems;
}

class CudaNames {
public:
    CudaNames(const Recipe& recipe, bool is_deb)
        : release_(cuda_release_of(recipe)), major_(cut(release_, ".").first), is_deb_(is_deb) {}

    std::string package(const std::string& stem) const {
        return fmt::format("{}-{}", spelt(stem), replace_all(release_, ".", "-"));
    }

    std::string spec(const CudaPackage& wanted) const {
        if (wanted.component == nullptr) {
            return package(wanted.typed.starts_with("lib") ? wanted.typed : "cuda-" + wanted.word + wanted.suffix);
        }
        if (wanted.component->form == CudaComponent::Form::product) {
            return product_spec(wanted);
        }
        Strings names;
        // Static libraries come with the headers, and a few components have both in one package.
        if (wanted.component->form == CudaComponent::Form::split && !wanted.suffix.empty()) {
            names.push_back(package(std::string(wanted.component->conda) + "-dev"));
        }
        for (const auto& stem : stems_of(*wanted.component)) {
            names.push_back(package(stem));
        }
        return join(names, " | ");
    }

private:
    std::string spelt(const std::string& name) const { return !is_deb_ && name.ends_with("-dev") ? name + "el" : name; }

    /// Newer products name their CUDA in the package, and older ones at the end of the version.
    std::string product_spec(const CudaPackage& wanted) const {
        const std::string version(trim(wanted.range, ".*"));
        if (version.find_first_not_of("0123456789.") != std::string::npos) {
            throw wanted.reason.origin.error("from apt or dnf, `{}` takes a version such as 9 or 9.1, and no range",
                                             wanted.word);
        }
        const std::string pattern = version.empty() ? "*" : version;
        Strings majors{std::string(cut(version, ".").first)};
        if (version.empty()) {
            majors = wanted.word == "cudnn" ? Strings{"9", "8"} : Strings{"2"};
        }
        Strings specs;
        for (const auto& major : majors) {
            const std::string name = spelt(fmt::format("lib{}{}-dev", wanted.word, wanted.word == "nccl" ? "" : major));
            specs.push_back(fmt::format("{0}={1}cuda{2} | {0}={1}cuda{3}.* | {0}-cuda-{3}={4}", name,
                                        version.empty() ? "*" : version + "*", release_, major_, pattern));
        }
        if (wanted.word == "cutensor") {
            specs.push_back(spelt("libcutensor-dev") + "=" + pattern);
        }
        return join(specs, " | ");
    }

    std::string release_;
    std::string major_;
    bool is_deb_;
};

} // namespace

void request_system_cuda(const Recipe& recipe, const Distribution& distribution, SystemRequests& requests) {
    const Written& version = recipe.cuda.version;
    const std::string name = nvidia_distribution(recipe, distribution, requests.is_deb());
    const Location folder{
        "nvidia", fmt::format("cuda/repos/{}/{}", name, recipe.platform.processor == "aarch64" ? "sbsa" : "x86_64")};
    const char* key = name == "debian13"     ? "8793F200.pub"
                      : name == "ubuntu2604" ? "60DF8A40.pub"
                      : requests.is_deb()    ? "3bf863cc.pub"
                                             : "D42D0685.pub";
    requests.repos.push_back(
        {.location = folder, .keys = {folder / key}, .priority = vendor_priority, .reason = version});
    requests.cuda_home = "usr/local/cuda-" + cuda_release_of(recipe);

    const CudaNames names(recipe, requests.is_deb());
    for (const auto& package : packages_of(recipe)) {
        requests.specs.push_back({names.spec(package), package.reason});
        // NVIDIA's packages leave out some of what their headers and nvcc need.
        for (const auto& word : package.component != nullptr && (package.word == "nvcc" || !package.suffix.empty())
                                    ? split(package.component->needs, " ")
                                    : Strings()) {
            if (word != "nvrtc" && word != "nvjitlink") {
                requests.specs.push_back({names.spec(CudaPackage({word + "-dev"})) + " |", package.reason});
            }
        }
        if (package.word == "nvcc") {
            requests.specs.push_back({names.package("cuda-driver-dev") + " |", package.reason});
        }
    }
    if (version.text == cuda_release_of(recipe) || std::ranges::contains(last_updates_without_manifest, version.text)) {
        return;
    }
    if (Version(version.text) < Version(oldest_cuda_in_redist)) {
        throw version.origin.error("NVIDIA lists no versions for the packages of CUDA {}", version.text)
            .with_hint(fmt::format("write {} for its last update", cuda_release_of(recipe)));
    }
    requests.cuda_release = whole_cuda_manifest(recipe);
}

std::vector<Wanted> cuda_release_constraints(const Recipe& recipe, const StringMap& versions) {
    const CudaNames names(recipe, true);
    std::vector<Wanted> constraints;
    for (const auto& component : cuda_components) {
        const Strings in_manifest = split(component.redist, " ");
        const auto found = std::ranges::find_if(in_manifest, [&](const auto& name) { return versions.contains(name); });
        if (found == in_manifest.end()) {
            continue;
        }
        for (std::string_view stem : {cut(component.conda, "_").first, std::string_view(component.word)}) {
            stem = stem.ends_with("-dev") ? stem.substr(0, stem.size() - 4) : stem;
            for (const char* ending : {"", "-dev", "-devel"}) {
                const std::string package =
                    names.package(fmt::format("{}{}{}", stem == component.word ? "cuda-" : "", stem, ending));
                constraints.push_back({package + "=" + versions.at(*found), recipe.cuda.version});
            }
        }
    }
    return constraints;
}

} // namespace rigup
