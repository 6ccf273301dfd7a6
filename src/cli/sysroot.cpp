#include "provision/sysroot.hpp"

#include "cli/output.hpp"
#include "cli/session.hpp"

namespace rigup::cli {
namespace {

int sysroot(Session& session, const Arguments& arguments) {
    const Recipe& recipe = session.recipe();
    if (!recipe.platform.is_linux()) {
        throw Error("sysroots are for Linux, and this toolchain is for {}", recipe.platform.name);
    }
    if (arguments.value("--output").empty()) {
        throw Error("-o needs a folder").as_usage();
    }
    Prefix folder(arguments.value("--output"), session.reporter());
    Toolchain toolchain = session.toolchain();
    if (!has_sysroot(toolchain)) {
        const std::string hint = "`gcc: auto` in the recipe puts one in the lock";
        if (arguments.has("--locked") || arguments.has("--frozen")) {
            throw Error("the lock has no sysroot").with_hint(hint);
        }
        session.reporter().warn("the lock has no sysroot, so conda-forge's newest for this glibc is used; {}", hint);
        toolchain = resolve_conda_sysroot(recipe, session.fetcher());
    }
    BasedToolchain based(recipe, toolchain, "", session.fetcher(), session.variables());
    write_sysroot(based, folder, arguments.has("--repair"));

    const std::string path = folder.path();
    const auto [written, removed] = folder.changes();
    session.reporter().info("The sysroot is in {0} ({1} written); for CMake, pass --toolchain {0}/toolchain.cmake",
                            path, counted(written, "file"));
    session.wants_json()
        ? print_json(
              {{"sysroot", path}, {"toolchain", path + "/toolchain.cmake"}, {"written", written}, {"removed", removed}})
        : print(path + "\n");
    return 0;
}

} // namespace

Subcommand sysroot_command() {
    return {"sysroot",
            "Write a relocatable tree for --sysroot, with a CMake toolchain file",
            {{.names = "-o,--output",
              .takes = Option::Takes::value,
              .help = "The folder",
              .value_name = "DIR",
              .is_required = true},
             {"--repair", Option::Takes::nothing, "Also restore files that were edited"}},
            sysroot};
}

} // namespace rigup::cli
