#include "toolkits/requests.hpp"

#include "base/version.hpp"
#include "toolkits/cuda.hpp"
#include "toolkits/rocm.hpp"
#include "toolkits/torch.hpp"
#include "toolkits/versions.hpp"

namespace rigup {
namespace {

constexpr std::string_view default_glibc = "2.28";
constexpr std::string_view oldest_linux_kernel = "4.18";
constexpr std::string_view oldest_macos = "13.0";
constexpr std::string_view oldest_windows = "10";

StringMap virtual_packages(const Recipe& recipe, const std::string& glibc) {
    StringMap packages{{"__archspec", "1"}};
    switch (recipe.platform.system) {
    case Platform::System::linux:
        packages.insert({{"__unix", "0"}, {"__linux", std::string(oldest_linux_kernel)}, {"__glibc", glibc}});
        break;
    case Platform::System::macos: packages.insert({{"__unix", "0"}, {"__osx", std::string(oldest_macos)}}); break;
    case Platform::System::windows: packages.emplace("__win", oldest_windows); break;
    }
    if (recipe.cuda.version) {
        packages["__cuda"] = cuda_release_of(recipe);
    }
    return packages;
}

void request_python(const Written& python, Requests& requests) {
    if (!python || python.text == "system" || python.text == "none") {
        return;
    }
    const bool is_free_threaded = python.text.ends_with('t') && python.text != "latest";
    const std::string range = version_range(
        {python.text.substr(0, python.text.size() - (is_free_threaded ? 1 : 0)), python.key, python.origin});
    requests.conda.push_back({fmt::format("python {}{}", range, is_free_threaded ? " *_cp3*t" : ""), python});
    requests.conda.push_back({"pip", python});
}

void request_gcc(const Recipe& recipe, Requests& requests) {
    Written reason = recipe.gcc ? recipe.gcc : Written{"auto", "gcc", recipe.cuda.version.origin};
    const std::string range = reason.text == "auto" ? gcc_range_for_cuda(recipe) : version_range(reason);
    if (reason.text != "auto") {
        require_gcc_for_cuda(recipe, reason);
    } else if (range != "*") {
        reason.text =
            fmt::format("auto, which for CUDA {} is {}", recipe.cuda.version.text, replace_all(range, ".0a0", ""));
    }
    const std::string_view subdir = recipe.platform.conda_subdir;
    requests.conda.push_back({fmt::format("gcc_{} {}", subdir, range), reason});
    requests.conda.push_back({fmt::format("gxx_{} {}", subdir, range), reason});
    requests.conda.push_back(conda_sysroot(recipe, requests.glibc));
}

} // namespace

Wanted conda_sysroot(const Recipe& recipe, const std::string& glibc) {
    return {fmt::format("sysroot_{} <={}", recipe.platform.conda_subdir, glibc),
            recipe.glibc ? recipe.glibc : Written{glibc, "glibc"}};
}

bool provides_gcc(const Recipe& recipe) {
    return recipe.platform.is_linux() && (recipe.gcc || recipe.cuda.version) && recipe.gcc.text != "system" &&
           recipe.gcc.text != "none" && recipe.gcc.text != "toolset";
}

Requests plan_requests(const Recipe& recipe, const std::string& base_glibc) {
    if (recipe.glibc && !base_glibc.empty() && Version(recipe.glibc.text) > Version(base_glibc)) {
        throw recipe.glibc.origin
            .error("`glibc: {}` is newer than the base's, which is {}", recipe.glibc.text, base_glibc)
            .with_hint("leave `glibc` out, or choose a newer base");
    }
    Requests requests;
    if (recipe.platform.is_linux()) {
        requests.glibc = recipe.glibc         ? recipe.glibc.text
                         : base_glibc.empty() ? std::string(default_glibc)
                                              : base_glibc;
    }
    requests.virtual_packages = virtual_packages(recipe, requests.glibc);
    request_python(recipe.python, requests);
    if (recipe.cuda.version) {
        request_cuda(recipe, requests);
    }
    if (recipe.rocm.version) {
        request_rocm(recipe, requests);
    }
    // A recipe that says nothing else is for `rigup sysroot`.
    if (recipe.glibc && recipe.platform.is_linux() && recipe.lock_inputs().size() == 1) {
        requests.conda.push_back(conda_sysroot(recipe, requests.glibc));
    }
    if (provides_gcc(recipe)) {
        request_gcc(recipe, requests);
    }
    if (recipe.torch.version) {
        check_torch(recipe);
    }
    for (const auto& package : recipe.conda.packages) {
        requests.conda.push_back({package.text, package});
    }
    return requests;
}

} // namespace rigup
