#include "base/error.hpp"
#include "cli/command.hpp"

namespace rigup::cli {

Subcommand licenses_command() {
    return {"licenses", "Not available yet", {}, [](Session&, const Arguments&) -> int {
                throw Error("not available yet");
            }};
}

} // namespace rigup::cli
