#include "cli/hand_off.hpp"

namespace rigup::cli {
namespace {

int run(Session& session, const Arguments& arguments) {
    if (arguments.values("COMMAND").empty()) {
        throw Error("`run` needs a command").with_hint("as in `rigup run -- nvcc --version`").as_usage();
    }
    return HandOff(session, arguments).become({arguments.values("COMMAND")});
}

int shell(Session& session, const Arguments& arguments) {
    if (uses_sandbox(session, arguments)) {
        return HandOff(session, arguments).become({{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}});
    }
    const std::string program = value_of(session.variables(), "SHELL");
    return HandOff(session, arguments).become({{program.empty() ? "bash" : program}});
}

} // namespace

Subcommand run_command() {
    return {"run", "Run a command in the toolchain, installing it if needed: rigup run -- COMMAND...",
            hand_off_options(), run, true};
}

Subcommand shell_command() {
    return {"shell", "Start a shell in the toolchain", hand_off_options(), shell};
}

} // namespace rigup::cli
