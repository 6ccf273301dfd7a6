#include "cli/output.hpp"
#include "cli/session.hpp"
#include "recipe/shipped.hpp"

namespace rigup::cli {
namespace {

constexpr std::string_view starter_recipe =
    R"(# `rigup lock` pins this toolchain, and `rigup run -- COMMAND` runs a command in it.
python: 3.12
conda: [cmake, ninja]

# cuda: {version: 12.9, packages: [nvcc, cublas-dev], arch: [8.9, 9.0+PTX]}
# torch: 2.8.0
# pip: [build, wheel]
)";

/// A shipped recipe says what it is for in its first line, a comment.
void list_shipped(const StringMap& shipped, bool as_json) {
    Json json = Json::array();
    std::vector<Strings> rows;
    for (const auto& [name, text] : shipped) {
        const std::string summary(text.starts_with('#') ? trim(cut(text, "\n").first, "# ") : "");
        json.push_back({{"name", name}, {"summary", summary}});
        rows.push_back({name, summary});
    }
    as_json ? print_json(json) : print_table(rows);
}

int init(Session& session, const Arguments& arguments) {
    const StringMap shipped = shipped_recipes();
    if (arguments.has("--list")) {
        list_shipped(shipped, session.wants_json());
        return 0;
    }
    const std::string name = arguments.value("RECIPE");
    if (!name.empty() && !shipped.contains(name)) {
        throw Error("there is no shipped recipe `{}`", name).with_hint(suggestion_or_list(name, keys_of(shipped)));
    }
    const fs::path file = arguments.value("--file", status_of("rigup.yml") ? "rigup.yml" : "rigup.yaml");
    if (status_of(file)) {
        throw Error("{} already exists", file.string()).with_hint("edit it, or name a new file with -f");
    }
    write_file(file, name.empty() ? starter_recipe : shipped.at(name));
    session.reporter().info("Wrote {}", file.string());
    if (name.empty()) {
        session.reporter().info("`rigup init --list` shows ready recipes for CUDA, ROCm, manylinux and more");
    }
    return 0;
}

} // namespace

Subcommand init_command() {
    return {"init",
            "Write a starter recipe",
            {{"RECIPE", Option::Takes::value, "A shipped recipe to start from"},
             {"--list", Option::Takes::nothing, "List the shipped recipes, and write nothing"}},
            init};
}

} // namespace rigup::cli
