#include "cli/output.hpp"
#include "cli/session.hpp"

namespace rigup::cli {
namespace {

int install_prefix(Session& session, const Arguments& /*arguments*/) {
    Prefix prefix = session.prefix();
    session.install(prefix, true);
    if (session.wants_json()) {
        print_json({{"prefix", prefix.path().string()},
                    {"packages", session.toolchain().packages.size()},
                    {"written", prefix.changes().written},
                    {"removed", prefix.changes().removed}});
    } else {
        print(prefix.path().string() + "\n");
    }
    return 0;
}

} // namespace

Subcommand install_command() {
    return {"install",
            "Make a prefix match the lock",
            {prefix_option(), {"--repair", Option::Takes::nothing, "Also restore files that were edited"}},
            install_prefix};
}

} // namespace rigup::cli
