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

int init(Session& session, const Arguments& arguments) {
    const StringMap shipped = shipped_recipes();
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
    return 0;
}

} // namespace

Subcommand init_command() {
    return {
        "init", "Write a starter recipe", {{"RECIPE", Option::Takes::value, "A shipped recipe to start from"}}, init};
}

} // namespace rigup::cli
