#include "base/process.hpp"
#include "cli/session.hpp"
#include "provision/based_toolchain.hpp"
#include "recipe/expression.hpp"

namespace rigup::cli {
namespace {

// As shells have them.
constexpr int cannot_execute_status = 126;
constexpr int not_found_status = 127;

std::vector<Option> hand_off_options() {
    using enum Option::Takes;
    return {prefix_option(),
            {"--engine",
             value,
             "The sandbox for a base; none runs the prefix on the host",
             "NAME",
             {"bwrap", "podman", "docker", "none"}},
            {"--env", values, "Pass a variable into the sandbox, or set one", "K[=V]"},
            {"--mount", values, "Add a folder to the sandbox", "SRC:DST[:ro]"}};
}

/// Applies --env, and returns the names that keep the host's value.
Strings add_named_variables(const Arguments& arguments, const Variables& host, Variables& variables) {
    Strings passed;
    for (const auto& text : arguments.values("--env")) {
        const auto [name, value] = cut(text, "=");
        if (!is_identifier(name)) {
            throw Error("--env takes K or K=V, and `{}` is no variable's name", name).as_usage();
        }
        if (text.contains('=')) {
            variables[std::string(name)] = value;
        } else if (host.contains(name)) {
            variables[passed.emplace_back(name)] = value_of(host, name);
        }
    }
    return passed;
}

bool uses_sandbox(Session& session, const Arguments& arguments) {
    return session.recipe().base && arguments.value("--engine") != "none";
}

int run_on_host(Session& session, const Arguments& arguments, Command command) {
    if (arguments.has("--mount")) {
        throw Error("--mount needs a sandbox, and so a `base`").as_usage();
    }
    Prefix prefix = session.prefix();
    FileLock in_use = session.install(prefix, false);
    command.variables = session.environment(prefix).applied_to(session.variables());
    add_named_variables(arguments, session.variables(), command.variables);
    in_use.keep_across_exec();
    const int failure = become_command(command);
    session.reporter().report(explain_errno(Error("cannot run `{}`", command.arguments.front()), failure));
    return failure == ENOENT ? not_found_status : cannot_execute_status;
}

int run_on_base(Session& session, const Arguments& arguments, Command command) {
    const Recipe& recipe = session.recipe();
    Confined confined;
    for (const auto& folder : {session.project().file.parent_path(), fs::current_path()}) {
        if (folder.has_relative_path() && !std::ranges::contains(confined.mounts, folder, &Mount::source)) {
            confined.mounts.push_back({folder, folder});
        }
    }
    for (const auto& text : arguments.values("--mount")) {
        confined.mounts.push_back(Mount::parse(text));
    }
    BasedToolchain toolchain(recipe, session.toolchain(), arguments.value("--engine"), session.fetcher(),
                             session.variables());
    if (!toolchain.is_runnable()) {
        throw Error("this machine can't run a base for {}", recipe.platform.name)
            .with_hint("`rigup image` can still build it");
    }
    Sandbox& sandbox = toolchain.sandbox();
    Prefix folder = session.prefix("-sandbox");
    Installed installed = toolchain.install(folder);
    confined.mounts.push_back({folder.path(), recipe.image.prefix});

    command.variables = toolchain.variables(Audience::this_machine);
    command.variables.emplace("HOME", toolchain.base()->index().find("root") != nullptr ? "/root" : "/tmp");
    if (session.variables().contains("TERM")) {
        command.variables.emplace("TERM", session.variables().at("TERM"));
    }
    confined.passed_variables = add_named_variables(arguments, session.variables(), command.variables);
    if (command.directory.empty()) {
        command.directory = fs::current_path();
    }
    confined.command = std::move(command);
    pass_gpus(confined);
    installed.in_use.keep_across_exec();
    return sandbox.hand_off(confined);
}

int hand_off(Session& session, const Arguments& arguments, Command command) {
    return (uses_sandbox(session, arguments) ? run_on_base : run_on_host)(session, arguments, std::move(command));
}

int run(Session& session, const Arguments& arguments) {
    if (arguments.values("COMMAND").empty()) {
        throw Error("`run` needs a command").with_hint("as in `rigup run -- nvcc --version`").as_usage();
    }
    return hand_off(session, arguments, {arguments.values("COMMAND")});
}

int shell(Session& session, const Arguments& arguments) {
    if (uses_sandbox(session, arguments)) {
        return hand_off(session, arguments, {{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}});
    }
    const std::string program = value_of(session.variables(), "SHELL");
    return hand_off(session, arguments, {{program.empty() ? "bash" : program}});
}

int build(Session& session, const Arguments& arguments) {
    const Recipe::Build& settings = session.recipe().build;
    if (settings.run.empty()) {
        throw Error("the recipe has no `build.run`")
            .with_hint("add one, as in `build: {run: python -m build --wheel}`");
    }
    const fs::path workdir = settings.workdir.empty() ? session.project().file.parent_path() : settings.workdir;
    if (!fs::is_directory(workdir)) {
        throw Error("the recipe's `build.workdir`, {}, is no folder", workdir.string());
    }
    // The shell puts the values in, so that they stay text.
    const std::string script = expand_expressions(settings.run, [](std::string_view name) {
        return fmt::format("${{{}-}}", consume(name, "env.") ? std::string(name) : "RIGUP_PREFIX");
    });
    return hand_off(session, arguments,
                    {.arguments = {"bash", "-euo", "pipefail", "-c", script}, .directory = workdir});
}

} // namespace

Subcommand run_command() {
    return {"run", "Run a command in the toolchain, installing it if needed: rigup run -- COMMAND...",
            hand_off_options(), run, true};
}

Subcommand shell_command() {
    return {"shell", "Start a shell in the toolchain", hand_off_options(), shell};
}

Subcommand build_command() {
    return {"build", "Run the recipe's `build.run` in the toolchain", hand_off_options(), build};
}

} // namespace rigup::cli
