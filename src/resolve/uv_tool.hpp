#pragma once

#include "provision/helper_programs.hpp"
#include "sources/wheel/uv.hpp"

namespace rigup {

/// Provides uv and an interpreter for it: the ones that RIGUP_UV and RIGUP_UV_PYTHON name, else conda-forge's.
/// Safe from any thread.
class UvTool : Immovable {
public:
    UvTool(Cache cache, HelperPrograms& helpers, const Variables& variables)
        : cache_(std::move(cache)), helpers_(helpers), variables_(variables) {}

    /// `python_spec` is a conda specification of the interpreter.
    wheel::Uv get(const std::string& python_spec);

private:
    Cache cache_;
    HelperPrograms& helpers_;
    const Variables& variables_;
};

} // namespace rigup
