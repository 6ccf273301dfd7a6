#include "cli/output.hpp"
#include "cli/session.hpp"
#include "lock/queries.hpp"

namespace rigup::cli {
namespace {

int why(Session& session, const Arguments& arguments) {
    const Toolchain& toolchain = session.toolchain();
    const std::string typed = arguments.value("NAME");
    Strings names;
    for (const auto& package : toolchain.packages) {
        names.push_back(package->name);
    }
    auto name = std::ranges::find(names, typed);
    name = name != names.end() ? name : std::ranges::find(names, normalized_name(typed), normalized_name);
    if (name == names.end()) {
        throw Error("the toolchain has no package `{}`", typed).with_hint(suggestion(typed, names));
    }
    const auto chains = chains_to(toolchain, *name);
    if (session.wants_json()) {
        print_json(chains);
        return 0;
    }
    for (const auto& chain : chains) {
        print(fmt::format("{}: {}\n", toolchain.requested.at(chain.front()), join(chain, " -> ")));
    }
    return 0;
}

} // namespace

Subcommand why_command() {
    return {"why",
            "Show which keys of the recipe bring in a package",
            {{.names = "NAME", .takes = Option::Takes::value, .help = "A locked package", .is_required = true}},
            why};
}

} // namespace rigup::cli
