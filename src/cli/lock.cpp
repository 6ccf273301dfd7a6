#include "cli/output.hpp"
#include "cli/session.hpp"

namespace rigup::cli {
namespace {

int lock(Session& session, const Arguments& arguments) {
    const bool only_checks = arguments.has("--check") || arguments.has("--locked") || arguments.has("--frozen");
    if (only_checks && arguments.has("--update")) {
        throw Error("--update changes the lock, which --check, --locked and --frozen forbid").as_usage();
    }
    // Every variant is locked, but a choice that matches none is still a mistake.
    session.selection().all(session.project());
    const Strings names = arguments.values("--update");
    const Lock& result = only_checks
                             ? session.checked_lock()
                             : session.relock({.all = arguments.has("--update") && names.empty(), .names = names});
    if (session.wants_json()) {
        print_json({{"lock", session.lock_path().string()}, {"variants", result.toolchains.size()}});
    }
    return 0;
}

} // namespace

Subcommand lock_command() {
    return {"lock",
            "Resolve every platform and variant, keeping existing pins",
            {{"--check", Option::Takes::nothing, "Only check that the lock is up to date"},
             {"--update", Option::Takes::optional_values, "Give up the pins of these packages, or of all", "NAME"}},
            lock};
}

} // namespace rigup::cli
