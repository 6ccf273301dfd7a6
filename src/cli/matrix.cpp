#include "cli/output.hpp"
#include "cli/session.hpp"

namespace rigup::cli {
namespace {

int matrix(Session& session, const Arguments& arguments) {
    Json rows = Json::array();
    std::string lines;
    for (const Recipe* recipe : session.selection().all(session.project())) {
        Json row = recipe->variant;
        row["platform"] = recipe->platform.name;
        row["variant"] = selector_of(*recipe, session.project());
        lines += row["variant"].get<std::string>() + "\n";
        rows.push_back(std::move(row));
    }
    const std::string format = arguments.value("--format", session.wants_json() ? "json" : "text");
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
    return {"matrix",
            "List the variants",
            {{"--format",
              Option::Takes::value,
              "By default what --variant takes, a line each",
              "FORMAT",
              {"text", "json", "github"}}},
            matrix};
}

} // namespace rigup::cli
