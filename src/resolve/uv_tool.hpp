#pragma once

#include "resolve/job.hpp"
#include "sources/conda/channels.hpp"
#include "sources/wheel/uv.hpp"

namespace rigup {

/// Provides uv and an interpreter for it: the ones that RIGUP_UV and RIGUP_UV_PYTHON name, else conda-forge's,
/// installed in the cache. Safe from any thread.
class UvTool : Immovable {
public:
    UvTool(Fetcher& fetcher, conda::Channels& channels, Measurer& measurer, const Variables& variables)
        : fetcher_(fetcher), channels_(channels), measurer_(measurer), variables_(variables) {}

    /// `python_spec` is a conda specification of the interpreter.
    wheel::Uv get(const std::string& python_spec);

private:
    fs::path provision(const std::string& spec);

    Fetcher& fetcher_;
    conda::Channels& channels_;
    Measurer& measurer_;
    const Variables& variables_;
    Memo<std::string, fs::path> prefixes_;
};

} // namespace rigup
