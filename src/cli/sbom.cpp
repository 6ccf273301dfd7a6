#include "base/error.hpp"
#include "cli/command.hpp"

namespace rigup::cli {

Subcommand sbom_command() {
    return {
        "sbom", "Not available yet", {}, [](Session&, const Arguments&) -> int { throw Error("not available yet"); }};
}

} // namespace rigup::cli
