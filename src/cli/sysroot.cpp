#include "base/error.hpp"
#include "cli/command.hpp"

namespace rigup::cli {

Subcommand sysroot_command() {
    return {"sysroot", "Not available yet", {}, [](Session&, const Arguments&) -> int {
                throw Error("not available yet");
            }};
}

} // namespace rigup::cli
