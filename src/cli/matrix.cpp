#include "cli/kubernetes.hpp"

namespace rigup::cli {
namespace {

int matrix(Session& session, const Arguments& arguments) {
    const std::string format = arguments.value("--format", session.wants_json() ? "json" : "text");
    if (format == "kubernetes") {
        print_json(kubernetes_jobs(session, arguments));
        return 0;
    }
    for (const auto& option : kubernetes_options()) {
        if (arguments.has(option.names)) {
            throw Error("{} goes with --format kubernetes", option.names).as_usage();
        }
    }
    Json rows = Json::array();
    std::string lines;
    for (const Recipe* recipe : session.selection().all(session.project())) {
        Json row = recipe->variant;
        row["platform"] = recipe->platform.name;
        row["variant"] = selector_of(*recipe, session.project());
        lines += row["variant"].get<std::string>() + "\n";
        rows.push_back(std::move(row));
    }
    if (format == "github") {
        // One line, as a step's output must be.
        print(Json{{"include", rows}}.dump() + "\n");
    } else {
        format == "json" ? print_json(rows) : print(lines);
    }
    return 0;
}

} // namespace

Subcommand matrix_command() {
    std::vector<Option> options{{"--format",
                                 Option::Takes::value,
                                 "By default what --variant takes, a line each",
                                 "FORMAT",
                                 {"text", "json", "github", "kubernetes"}}};
    options.append_range(kubernetes_options());
    return {"matrix", "List the variants", options, matrix};
}

} // namespace rigup::cli
