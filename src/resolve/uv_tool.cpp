#include "resolve/uv_tool.hpp"

#include "base/digest.hpp"
#include "base/process.hpp"
#include "lock/lock_file.hpp"
#include "provision/install.hpp"
#include "sources/conda/resolve.hpp"

#include <gnu/libc-version.h>

namespace rigup {
namespace {

/// Another version may resolve differently, so this changes only with a release of rigup.
constexpr const char* pinned_uv = "uv 0.12.21";

} // namespace

fs::path UvTool::provision(const std::string& spec) {
    return prefixes_.get(spec, [&] {
        const fs::path folder = fetcher_.cache().tools() / sha256_of(spec).substr(0, 16);
        const fs::path lock_file = folder.string() + ".lock";
        if (!status_of(lock_file)) {
            Toolchain toolchain{.platform = Platform::host()};
            const Recipe host{.platform = toolchain.platform, .glibc = {gnu_get_libc_version()}};
            toolchain.packages = conda::resolve({.platform = toolchain.platform,
                                                 .channels = {"conda-forge"},
                                                 .specs = {{spec, {spec, "helper"}}},
                                                 .virtual_packages = plan_requests(host).virtual_packages},
                                                channels_);
            measurer_.complete(toolchain.packages, {});
            make_directories(folder.parent_path());
            write_file(lock_file, format_lock({{toolchain}}));
        }
        Prefix prefix(folder, fetcher_.reporter());
        install(load_lock(lock_file).toolchains.at(0), prefix, {.run_scripts = false}, fetcher_);
        return prefix.path();
    });
}

wheel::Uv UvTool::get(const std::string& python_spec) {
    const auto program = [&](const std::string& variable, const std::string& spec,
                             const std::string& name) -> fs::path {
        if (const std::string named = value_of(variables_, variable); !named.empty()) {
            const auto found = find_program(named, variables_);
            if (!found || !fs::exists(*found)) {
                throw Error("{} names {}, which does not exist", variable, named);
            }
            return fs::absolute(*found);
        }
        return in_context(
            fmt::format("cannot install {} to resolve Python requirements; {} can name another", name, variable),
            [&] { return provision(spec) / "bin" / name; });
    };
    return {.program = program("RIGUP_UV", pinned_uv, "uv"),
            .python = program("RIGUP_UV_PYTHON", python_spec, "python"),
            .cache = fetcher_.cache().indexes() / "uv",
            .temporary = fetcher_.cache().temporary(),
            .caller = variables_};
}

} // namespace rigup
