#include "base/error.hpp"
#include "cli/command.hpp"

namespace rigup::cli {

Subcommand import_command() {
    return {
        "import", "Not available yet", {}, [](Session&, const Arguments&) -> int { throw Error("not available yet"); }};
}

} // namespace rigup::cli
