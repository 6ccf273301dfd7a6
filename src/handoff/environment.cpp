#include "handoff/environment.hpp"

#include "base/process.hpp"
#include "handoff/jobs.hpp"
#include "recipe/expression.hpp"
#include "toolkits/cuda.hpp"

namespace rigup {

EnvironmentChange toolchain_environment(EnvironmentChange activation, const Recipe& recipe, const Toolchain& toolchain,
                                        const Variables& caller, Audience audience) {
    EnvironmentChange change = std::move(activation);
    StringMap& set = change.set;
    const fs::path prefix = value_of(set, "RIGUP_PREFIX");
    const bool has_nvcc = std::ranges::any_of(toolchain.packages, [](const auto& package) {
        return package->name == "cuda-nvcc" || package->name == "cuda-nvcc-tools" || package->name == "cuda_nvcc";
    });
    if (recipe.cuda.version || has_nvcc) {
        set["CUDA_HOME"] = set["CUDA_PATH"] = prefix;
        if (has_nvcc) {
            set["CUDACXX"] = prefix / "bin/nvcc";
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
