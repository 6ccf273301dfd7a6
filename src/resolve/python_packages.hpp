#pragma once

#include "resolve/job.hpp"
#include "resolve/uv_tool.hpp"
#include "sources/wheel/resolve.hpp"

namespace rigup {

/// Resolves `pip` and `torch` on top of what conda provides. Safe from any thread.
class PythonPackages : Immovable {
public:
    /// `jobs` have their conda packages already.
    PythonPackages(const std::vector<Job>& jobs, Fetcher& fetcher, UvTool& uv, Measurer& measurer);

    static bool is_wanted_by(const Recipe& recipe) { return recipe.torch.version || !recipe.pip.packages.empty(); }
    void resolve(Job& job);

private:
    wheel::Request request_for(const Job& job) const;
    std::string interpreter_for(const wheel::Request& request) const;
    /// False when the request had them all.
    bool add_build_requirements(const Artifacts& resolved, wheel::Request& request);

    Fetcher& fetcher_;
    UvTool& uv_;
    Measurer& measurer_;
    wheel::Resolver resolver_;
    /// By the hash of the conda package.
    std::map<std::string, std::vector<wheel::Provided>> provided_;
    std::string first_python_;
};

} // namespace rigup
