#pragma once

#include "toolkits/requests.hpp"

namespace rigup {

/// The first two numbers of the recipe's CUDA version.
std::string cuda_release_of(const Recipe& recipe);

void request_cuda(const Recipe& recipe, Requests& requests);

/// Every component of the recipe's release.
RedistRequest whole_cuda_manifest(const Recipe& recipe);

/// The versions of GCC that the recipe's CUDA, if any, accepts.
std::string gcc_range_for_cuda(const Recipe& recipe);
void require_gcc_for_cuda(const Recipe& recipe, const Written& gcc);

/// CUDAARCHS and TORCH_CUDA_ARCH_LIST for `cuda.arch`. Fails for one that the release can't build for.
StringMap cuda_architecture_variables(const Recipe& recipe);

} // namespace rigup
