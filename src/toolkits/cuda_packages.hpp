#pragma once

#include "recipe/recipe.hpp"
#include "toolkits/cuda_tables.hpp"

namespace rigup {

/// Null for a release newer than the table.
const CudaRelease* known_release(const Recipe& recipe);
const CudaComponent* component_named(std::string_view word);

/// An item of `cuda.packages`, such as `libcublas_dev` or `cudnn 9`.
struct CudaPackage {
    explicit CudaPackage(const Written& written);

    Written reason;
    std::string typed;
    std::string word;
    std::string suffix;
    std::string range;
    /// Null for `toolkit`, and for what a newer release may have added.
    const CudaComponent* component = nullptr;
};

/// Checked, and with the defaults where the recipe lists none.
std::vector<CudaPackage> packages_of(const Recipe& recipe);

} // namespace rigup
