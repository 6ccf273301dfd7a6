#include "base/error.hpp"
#include "cli/command.hpp"

namespace rigup::cli {

Subcommand doctor_command() {
    return {
        "doctor", "Not available yet", {}, [](Session&, const Arguments&) -> int { throw Error("not available yet"); }};
}

} // namespace rigup::cli
