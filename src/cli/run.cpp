#include "base/process.hpp"
#include "cli/session.hpp"

namespace rigup::cli {
namespace {

// As shells have them.
constexpr int cannot_execute_status = 126;
constexpr int not_found_status = 127;

int hand_off(Session& session, const Strings& command) {
    Prefix prefix = session.prefix();
    FileLock in_use = session.install(prefix, false);
    const Variables variables = session.environment(prefix).applied_to(session.variables());
    in_use.keep_across_exec();
    const int failure = become_command({command, variables});
    session.reporter().report(explain_errno(Error("cannot run `{}`", command.front()), failure));
    return failure == ENOENT ? not_found_status : cannot_execute_status;
}

int run(Session& session, const Arguments& arguments) {
    if (arguments.values("COMMAND").empty()) {
        throw Error("`run` needs a command").with_hint("as in `rigup run -- nvcc --version`").as_usage();
    }
    return hand_off(session, arguments.values("COMMAND"));
}

int shell(Session& session, const Arguments& /*arguments*/) {
    const std::string program = value_of(session.variables(), "SHELL");
    return hand_off(session, {program.empty() ? "bash" : program});
}

} // namespace

Subcommand run_command() {
    return {"run",
            "Run a command in the toolchain, installing it if needed: rigup run -- COMMAND...",
            {prefix_option()},
            run,
            true};
}

Subcommand shell_command() {
    return {"shell", "Start your shell in the toolchain", {prefix_option()}, shell};
}

} // namespace rigup::cli
