#include "cli/app.hpp"

#include "cli/github.hpp"
#include "cli/parser.hpp"
#include "cli/session.hpp"

#include <unistd.h>

#include <cstdlib>

namespace rigup::cli {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

Reporter::Style style_for(const Arguments& arguments, const Variables& variables) {
    using enum Reporter::Verbosity;
    const bool is_terminal = isatty(STDERR_FILENO) == 1 && value_of(variables, "TERM") != "dumb";
    const std::string color = arguments.value("--color", "auto");
    return {.verbosity = arguments.has("--verbose") ? verbose
                         : arguments.has("--quiet") ? quiet
                                                    : normal,
            .color = color == "always" || (color == "auto" && is_terminal && value_of(variables, "NO_COLOR").empty()),
            .live = is_terminal && !is_enabled(variables, "CI")};
}

} // namespace

std::vector<Subcommand> all_commands() {
    return {init_command(),   import_command(), lock_command(),   install_command(),    sysroot_command(),
            image_command(),  run_command(),    shell_command(),  build_command(),      env_command(),
            host_command(),   doctor_command(), matrix_command(), list_command(),       why_command(),
            diff_command(),   verify_command(), sbom_command(),   licenses_command(),   export_command(),
            bundle_command(), cache_command(),  schema_command(), completions_command()};
}

std::vector<Option> shared_options() {
    using enum Option::Takes;
    return {{"-f,--file", value, "The recipe: a file, or a shipped recipe's name", "FILE"},
            {"--variant", values, "Choose among the matrix's variants", "K=V[,K=V]"},
            {"--platform", value, "Choose among the recipe's platforms", "NAME"},
            {"--set", values, "Override a key of the recipe, such as cuda.version", "KEY=VALUE"},
            {"--lockfile", value, "The lock, if not beside the recipe", "FILE"},
            {"--locked", nothing, "Fail if the lock is missing or stale"},
            {"--frozen", nothing, "Use the lock without checking it against the recipe"},
            {"--offline", nothing, "Use only the cache"},
            {"--bundle", value, "Take packages and bases from a file that `rigup bundle` made", "FILE"},
            {"--json", nothing, "Print data as JSON"},
            {"-q,--quiet", nothing, "Print only warnings and errors"},
            {"-v,--verbose", nothing, "Also print each request and step"},
            {"--color", value, "When to use colour", "WHEN", {"auto", "always", "never"}}};
}

Option prefix_option() {
    return {"--prefix", Option::Takes::value, "The prefix; by default one under the cache", "DIR"};
}

int run_app(const Strings& words) {
    const std::vector<Subcommand> commands = all_commands();
    const Variables variables = process_variables();
    Invocation invocation;
    const auto fail = [&](const Error& error) {
        Reporter(style_for(invocation.arguments, variables)).report(error);
        annotate_for_github(error, variables);
        return error.is_usage() ? usage_status : failure_status;
    };
    try {
        invocation = parse_command_line(words, commands);
        if (invocation.command == nullptr) {
            return 0;
        }
        Reporter reporter(style_for(invocation.arguments, variables));
        Session session(invocation.arguments, variables, reporter);
        const int status = invocation.command->run(session, invocation.arguments);
        // Output is flushed as it is printed, and freeing the indexes would take a sixth of `rigup lock`.
        std::quick_exit(status);
    } catch (const Error& error) {
        return fail(error);
    } catch (const std::exception& error) {
        return fail(Error("{}", error.what()));
    }
}

} // namespace rigup::cli
