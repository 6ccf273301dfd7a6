#pragma once

#include "base/machine.hpp"
#include "lock/lock.hpp"
#include "net/settings.hpp"
#include "recipe/recipe.hpp"
#include "store/cache.hpp"

// The checks of `rigup doctor`. None changes anything.

namespace rigup::host {

struct Finding {
    enum class Level : uint8_t {
        ok,
        /// It may slow or stop a build.
        warning,
        /// It will.
        problem,
    };

    /// Such as `disk`.
    std::string check;
    Level level = Level::ok;
    std::string message;
    /// Empty when all is well.
    std::string fix;

    /// With the error's hint as the fix, if it has one.
    static Finding of(std::string check, Level level, const Error& error, const std::string& fix);
};

using Findings = std::vector<Finding>;

/// What the machine is checked against.
struct Needs {
    struct Variant {
        const Recipe* recipe = nullptr;
        /// Null when it is not locked.
        const Toolchain* toolchain = nullptr;
    };
    /// Those for this machine's platform. Empty with no recipe.
    std::vector<Variant> variants;

    /// The highest value that `measure` gives for a variant's recipe.
    uint64_t most(const std::function<uint64_t(const Recipe&)>& measure) const;
};

Findings check_cache(const Cache& cache);
Findings check_disk(const Needs& needs, const Cache& cache);
Findings check_memory(const Needs& needs);
Findings check_swap(const Needs& needs);
Findings check_sandbox(const Needs& needs, const Variables& variables);
Findings check_nvidia_driver(const Needs& needs, const Variables& variables);
Findings check_amd_driver(const Needs& needs);
/// Asks each address of the sources that the variants use or that rigup's settings name, and no other.
Findings check_sources(const Needs& needs, const Settings& settings, const Variables& variables, Reporter& reporter);

} // namespace rigup::host
