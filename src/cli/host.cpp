#include "base/error.hpp"
#include "cli/command.hpp"

namespace rigup::cli {

Subcommand host_command() {
    return {
        "host", "Not available yet", {}, [](Session&, const Arguments&) -> int { throw Error("not available yet"); }};
}

} // namespace rigup::cli
