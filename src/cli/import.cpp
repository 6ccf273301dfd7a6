#include "import/import.hpp"
#include "cli/output.hpp"
#include "cli/session.hpp"

#include <array>

namespace rigup::cli {
namespace {

using importing::Imported;

/// In the order of Imported::Step::Outcome.
constexpr std::array step_outcomes{"carried", "partly_carried", "not_carried", "unneeded"};

size_t steps_with(const Imported& imported, Imported::Step::Outcome outcome) {
    return std::ranges::count(imported.steps, outcome, &Imported::Step::outcome);
}

Json import_json(const Imported& imported) {
    Json json{{"recipe", imported.recipe}, {"job", imported.job}, {"variants", imported.variants}};
    json["counts"]["steps"] = imported.steps.size();
    for (size_t outcome = 0; outcome < step_outcomes.size(); ++outcome) {
        json["counts"][step_outcomes.at(outcome)] = steps_with(imported, static_cast<Imported::Step::Outcome>(outcome));
    }
    json["steps"] = json["not_carried"] = json["unneeded"] = Json::array();
    for (const auto& [line, name, outcome] : imported.steps) {
        json["steps"].push_back(
            {{"line", line}, {"name", name}, {"outcome", step_outcomes.at(std::to_underlying(outcome))}});
    }
    for (const auto& [file, line, what, why, is_unneeded] : imported.omissions) {
        json[is_unneeded ? "unneeded" : "not_carried"].push_back(
            {{"file", file}, {"line", line}, {"what", what}, {"why", why}});
    }
    return json;
}

void report_import(Reporter& reporter, const Imported& imported) {
    using enum Imported::Step::Outcome;
    for (const auto& [file, line, what, why, is_unneeded] : imported.omissions) {
        is_unneeded ? reporter.info("{}:{}: left out {}: {}", file, line, what, why)
                    : reporter.warn("{}:{}: not carried over: {}: {}", file, line, what, why);
    }
    if (!imported.steps.empty()) {
        reporter.info("Of {} in the job {}: {} carried over, {} in part, {} not, {} unneeded",
                      counted(imported.steps.size(), "step"), imported.job, steps_with(imported, carried),
                      steps_with(imported, partly), steps_with(imported, missing), steps_with(imported, unneeded));
    }
}

int import_file(Session& session, const Arguments& arguments) {
    const std::string output = arguments.value("--output", "-");
    importing::ImportRequest request{.file = arguments.value("FILE"),
                                     .job = arguments.value("--job"),
                                     .recipe_file =
                                         fs::weakly_canonical(fs::absolute(output == "-" ? "rigup.yaml" : output))};
    for (const auto& input : arguments.values("--input")) {
        const auto [name, value] = cut(input, "=");
        if (!input.contains('=') || name.empty()) {
            throw Error("--input takes NAME=VALUE, such as python-version=3.12").as_usage();
        }
        request.inputs[std::string(trim(name))] = value;
    }
    if (output != "-" && status_of(output)) {
        const bool is_source = request.recipe_file == fs::weakly_canonical(fs::absolute(request.file));
        if (is_source || !arguments.has("--force")) {
            throw Error("{} already exists", output)
                .with_hint(is_source ? "it is the file to import" : "--force replaces it");
        }
    }
    const Imported imported = importing::import_recipe(request);
    if (output != "-") {
        write_file(request.recipe_file, imported.recipe);
    }
    if (session.wants_json()) {
        print_json(import_json(imported));
    } else if (output == "-") {
        print(imported.recipe);
    }
    report_import(session.reporter(), imported);
    if (output != "-") {
        session.reporter().info("Wrote {}", output);
    }
    return 0;
}

} // namespace

Subcommand import_command() {
    using enum Option::Takes;
    return {"import",
            "Make a recipe from a GitHub workflow or an environment.yml",
            {{.names = "FILE", .takes = value, .help = "It is read, and nothing in it is run", .is_required = true},
             {"--job", value, "Which job, when several build", "NAME"},
             {"--input", values, "A value for one of the workflow's inputs", "K=V"},
             {"-o,--output", value, "By default stdout", "FILE"},
             {"--force", nothing, "Replace the output file if it exists"}},
            import_file};
}

} // namespace rigup::cli
