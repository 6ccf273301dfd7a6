#include "resolve/uv_tool.hpp"

#include "base/process.hpp"

namespace rigup {
namespace {

/// Another version may resolve differently, so this changes only with a release of rigup.
constexpr const char* pinned_uv = "uv 0.12.21";

} // namespace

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
            [&] { return helpers_.prefix_with(spec) / "bin" / name; });
    };
    return {.program = program("RIGUP_UV", pinned_uv, "uv"),
            .python = program("RIGUP_UV_PYTHON", python_spec, "python"),
            .cache = cache_.indexes() / "uv",
            .temporary = cache_.temporary(),
            .caller = variables_};
}

} // namespace rigup
