#include "handoff/environment.hpp"

#include "base/path.hpp"
#include "base/process.hpp"
#include "handoff/jobs.hpp"
#include "recipe/expression.hpp"
#include "toolkits/cuda.hpp"
#include "toolkits/rocm.hpp"

namespace rigup {

namespace {

/// Finds what debs and rpms installed, in the root or under the prefix.
void add_system_variables(const Toolchain& toolchain, const Variables& caller, StringMap& set) {
    const fs::path prefix = value_of(set, "RIGUP_PREFIX");
    const fs::path root = toolchain.has_root() ? "/" : prefix;
    Strings folders;
    if (const std::string cxx = value_of(toolchain.choices, cxx_choice); !cxx.empty()) {
        set["CXX"] = root / cxx;
        set["CC"] = root / replace_all(cxx, "g++", "gcc");
        if (name_of(cxx) == "g++") {
            folders.push_back(root / parent_of(cxx));
        } else {
            set["NVCC_PREPEND_FLAGS"] = trim(value_of(caller, "NVCC_PREPEND_FLAGS") + " -ccbin=" + set["CXX"]);
        }
    }
    for (const auto& [choice, name] :
         {std::pair(cuda_home_choice, "CUDA_HOME"), std::pair(rocm_home_choice, "ROCM_PATH")}) {
        if (const std::string home = value_of(toolchain.choices, choice); !home.empty()) {
            set[name] = root / home;
            if (home != "usr") {
                folders.push_back(root / home / "bin");
            }
        }
    }
    if (!toolchain.has_root() && std::ranges::any_of(toolchain.packages, &Artifact::is_system_package)) {
        folders.insert(folders.end(), {root / "usr/local/bin", root / "usr/bin"});
    }
    // After the prefix's own, and only once in a command that runs inside another.
    const auto [first, rest] = cut(set["PATH"], ":");
    if (!folders.empty() && !rest.starts_with(join(folders, ":") + ":")) {
        set["PATH"] = fmt::format("{}:{}:{}", first, join(folders, ":"), rest);
    }
}

} // namespace

EnvironmentChange toolchain_environment(EnvironmentChange activation, const Recipe& recipe, const Toolchain& toolchain,
                                        const Variables& caller, Audience audience) {
    EnvironmentChange change = std::move(activation);
    StringMap& set = change.set;
    const fs::path prefix = value_of(set, "RIGUP_PREFIX");
    const bool has_nvcc = std::ranges::any_of(toolchain.packages, [](const auto& package) {
        return (package->is_system_package() && package->name.starts_with("cuda-nvcc-")) ||
               package->name == "cuda-nvcc" || package->name == "cuda-nvcc-tools" || package->name == "cuda_nvcc";
    });
    if (recipe.cuda.version || has_nvcc) {
        set["CUDA_HOME"] = prefix;
    }
    if (recipe.rocm.version) {
        set["ROCM_PATH"] = prefix;
    }
    add_system_variables(toolchain, caller, set);
    if (recipe.rocm.version) {
        set["ROCM_HOME"] = set["ROCM_PATH"];
        set.insert_range(rocm_architecture_variables(recipe));
    }
    if (recipe.cuda.version || has_nvcc) {
        set["CUDA_PATH"] = set["CUDA_HOME"];
        if (has_nvcc) {
            set["CUDACXX"] = set["CUDA_HOME"] + "/bin/nvcc";
        }
        if (set.contains("CXX")) {
            set["CUDAHOSTCXX"] = set["CXX"];
        }
    }
    for (const auto& [name, value] : cuda_architecture_variables(recipe)) {
        set[name] = value;
    }
    if (const std::string backend = value_of(toolchain.choices, torch_backend_choice); !backend.empty()) {
        set["RIGUP_TORCH_BACKEND"] = backend;
    }
    const auto lookup = [&](std::string_view name) -> std::optional<std::string> {
        if (!consume(name, "env.")) {
            return prefix.string();
        }
        return std::ranges::contains(change.unset, name) && !set.contains(name)
                   ? ""
                   : value_of(set.contains(name) ? set : caller, name);
    };
    for (const auto& [name, value] : recipe.env) {
        std::string expanded = expand_expressions(value, lookup);
        if (name != "MAX_JOBS" || lowercase(expanded) != "auto") {
            set[name] = std::move(expanded);
        } else if (audience == Audience::this_machine) {
            set[name] = std::to_string(automatic_job_count(recipe));
        }
    }
    std::erase_if(change.unset, [&](const std::string& name) { return set.contains(name); });
    return change;
}

void check_system_gcc(const Recipe& recipe, const Variables& caller) {
    if (recipe.gcc.text != "system" || recipe.platform != Platform::host()) {
        return;
    }
    // nvcc calls the `gcc` on PATH.
    const Outcome outcome = in_context(recipe.gcc.describe() + " needs a GCC on this machine",
                                       [&] { return run_command({{"gcc", "-dumpversion"}, caller}); });
    in_context("this machine's GCC does not suit the recipe",
               [&] { require_gcc_for_cuda(recipe, {std::string(trim(outcome.output)), "gcc", recipe.gcc.origin}); });
}

} // namespace rigup
