#include "cli/github.hpp"
#include "cli/output.hpp"
#include "handoff/state_key.hpp"

namespace rigup::cli {
namespace {

int print_cache_key(Session& session) {
    const std::string key =
        fmt::format("rigup-{}-{}-{}", RIGUP_VERSION, session.recipe().platform.name, lock_digest(session.toolchain()));
    session.wants_json() ? print_json({{"key", key}}) : print(key + "\n");
    return 0;
}

int install_prefix(Session& session, const Arguments& arguments) {
    if (arguments.has("--cache-key")) {
        return print_cache_key(session);
    }
    Prefix prefix = session.prefix();
    {
        const LogGroup group(session, arguments);
        session.install(prefix, true);
    }
    report_to_github(session, {.outputs = {{"prefix", prefix.path()}}, .heading = "rigup install"});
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
            {prefix_option(),
             {"--repair", Option::Takes::nothing, "Also restore files that were edited"},
             {"--cache-key", Option::Takes::nothing, "Only print a key for CI caches, from the lock and the variant"}},
            install_prefix};
}

} // namespace rigup::cli
