#include "toolkits/system_requests.hpp"

#include "base/version_spec.hpp"
#include "toolkits/cuda.hpp"
#include "toolkits/rocm.hpp"

#include <array>

namespace rigup {
namespace {

constexpr int newest_toolset = 16;
constexpr int oldest_toolset = 7;

/// A build needs no kernel driver, and a container can't load one.
constexpr std::array kernel_drivers{"cuda-drivers*", "nvidia-driver*", "nvidia-dkms*", "nvidia-kmod*", "nvidia-kernel*",
                                    "nvidia-open*",  "kmod-nvidia*",   "amdgpu-dkms*", "rock-dkms*"};

/// The first key that asks for debs, or for rpms.
Written asking_for(const Recipe& recipe, PackageFormat format) {
    const std::string_view tool = format == PackageFormat::deb ? "apt" : "dnf";
    const WrittenList& packages = (format == PackageFormat::deb ? recipe.apt : recipe.dnf).packages;
    return !packages.empty()               ? packages.front()
           : recipe.cuda.from.text == tool ? recipe.cuda.from
           : recipe.rocm.from.text == tool ? recipe.rocm.from
                                           : Written();
}

PackageFormat format_for(const Recipe& recipe, const Distribution& distribution) {
    const Written debs = asking_for(recipe, PackageFormat::deb);
    const Written rpms = asking_for(recipe, PackageFormat::rpm);
    if (const Written& wrong = distribution.format == PackageFormat::deb ? rpms : debs; distribution.format && wrong) {
        throw wrong.origin
            .error("`{}: {}` does not suit the base, whose packages are {}", wrong.key, wrong.text,
                   distribution.format == PackageFormat::deb ? "debs" : "rpms")
            .with_hint(distribution.format == PackageFormat::deb ? "use `apt`" : "use `dnf`");
    }
    if (debs && rpms) {
        throw Error("{} and {} can't be in one toolchain", debs.describe(), rpms.describe())
            .with_hint("use either apt or dnf");
    }
    // AMD's rpms are the builds that need the oldest glibc.
    return distribution.format.value_or(debs || (!rpms && !recipe.apt.repos.empty()) ? PackageFormat::deb
                                                                                     : PackageFormat::rpm);
}

void request_toolset(const Recipe& recipe, const Distribution& distribution, SystemRequests& requests) {
    if (!distribution.is_root) {
        throw recipe.gcc.origin.error("`gcc: toolset` takes a distribution's compiler, and so needs a `base`");
    }
    const VersionSpec accepted(gcc_range_for_cuda(recipe));
    Strings packages;
    for (int major = newest_toolset; major >= oldest_toolset; --major) {
        if (accepted.matches(std::to_string(major))) {
            packages.push_back(requests.is_deb()
                                   ? fmt::format("g++-{}", major)
                                   : fmt::format("gcc-toolset-{0}-gcc-c++ | devtoolset-{0}-gcc-c++", major));
        }
    }
    requests.specs.push_back({join(packages, " | "), recipe.gcc});
}

} // namespace

bool wants_system_packages(const Recipe& recipe) {
    const bool wants_root = recipe.is_from_scratch && !recipe.apt.repos.empty();
    return recipe.platform.is_linux() &&
           (asking_for(recipe, PackageFormat::deb) || asking_for(recipe, PackageFormat::rpm) || wants_root ||
            recipe.gcc.text == "toolset" || (recipe.rocm.version && recipe.rocm.from.text != "conda"));
}

SystemRequests plan_system_requests(const Recipe& recipe, const Distribution& distribution) {
    SystemRequests requests{.format = format_for(recipe, distribution)};
    const Recipe::Distro& own = requests.is_deb() ? recipe.apt : recipe.dnf;
    requests.repos = own.repos;
    for (const auto& package : own.packages) {
        requests.specs.push_back({package.text, package});
    }
    if (recipe.gcc.text == "toolset") {
        request_toolset(recipe, distribution, requests);
    }
    if (is_distribution_source(recipe.cuda.from)) {
        request_system_cuda(recipe, distribution, requests);
    }
    if (recipe.rocm.version && recipe.rocm.from.text != "conda") {
        request_system_rocm(recipe, distribution, requests);
    }
    for (const char* pattern : kernel_drivers) {
        requests.unwanted.push_back({pattern, {"no kernel driver", "rigup's rule"}});
    }
    return requests;
}

std::string toolset_compiler(std::string_view package) {
    return package.starts_with("g++") ? fmt::format("usr/bin/{}", package)
                                      : fmt::format("opt/rh/{}/root/usr/bin/g++", cut(package, "-gcc-c++").first);
}

} // namespace rigup
