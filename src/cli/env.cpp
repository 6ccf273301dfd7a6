#include "cli/github.hpp"
#include "cli/output.hpp"
#include "cli/session.hpp"
#include "handoff/formats.hpp"

namespace rigup::cli {
namespace {

/// Outside a runner there is no such file, and the lines are printed.
void append_for_github(const std::string& file, std::string_view lines) {
    if (file.empty()) {
        print(lines);
    } else {
        append_to_runner_file(file, lines);
    }
}

int env(Session& session, const Arguments& arguments) {
    Prefix prefix = session.prefix();
    const FileLock in_use = session.install(prefix, false);
    const EnvironmentChange change = session.environment(prefix);
    const std::string format = arguments.value("--format", session.wants_json() ? "json" : "sh");
    if (format == "json") {
        print_json(change.set);
    } else if (format == "github") {
        const std::string path_file = value_of(session.variables(), "GITHUB_PATH");
        // With no file for folders, PATH is a variable like any other.
        const GithubFiles files =
            format_for_github(change, path_file.empty() ? "" : value_of(session.variables(), "PATH"));
        for (const auto& name : files.refused) {
            session.reporter().warn("{} is left out, because GitHub lets no step set it for later ones", name);
        }
        append_for_github(value_of(session.variables(), "GITHUB_ENV"), files.env);
        append_for_github(path_file, files.path);
    } else {
        print(format == "fish" ? format_for_fish(change) : format_for_sh(change));
    }
    return 0;
}

} // namespace

Subcommand env_command() {
    return {"env",
            "Print the toolchain's environment, installing it if needed",
            {prefix_option(),
             {"--format", Option::Takes::value, "By default sh", "FORMAT", {"sh", "fish", "json", "github"}}},
            env};
}

} // namespace rigup::cli
