#include "base/error.hpp"
#include "cli/command.hpp"

namespace rigup::cli {

Subcommand schema_command() {
    return {
        "schema", "Not available yet", {}, [](Session&, const Arguments&) -> int { throw Error("not available yet"); }};
}

} // namespace rigup::cli
