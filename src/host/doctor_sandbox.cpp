#include "base/process.hpp"
#include "host/doctor.hpp"
#include "sandbox/sandbox.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

namespace rigup::host {
namespace {

/// Tries what bubblewrap does first. Returns errno, or 0.
int try_namespaces() {
    const int kinds = CLONE_NEWNS | (is_root() ? 0 : CLONE_NEWUSER);
    const pid_t child = fork();
    if (child == 0) {
        // AppArmor lets the namespace be made, and then refuses all use of it.
        _exit(unshare(kinds) == 0 && mount(nullptr, "/", nullptr, MS_SLAVE | MS_REC, nullptr) == 0 ? 0 : errno);
    }
    int status = 0;
    return child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ? errno : exit_status_of(status);
}

/// Empty when it works.
std::string engine_failure(const std::string& engine, const fs::path& program, const Variables& variables) {
    if (engine == "bwrap") {
        return bubblewrap_refusal(program);
    }
    const Outcome outcome = run_command({{program, "info"}, variables});
    return outcome.status == 0 ? "" : trim(outcome.errors).empty() ? "it failed" : std::string(trim(outcome.errors));
}

std::string fix_for_namespaces() {
    for (const auto& [setting, bad, good] : {std::tuple("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
                                             std::tuple("kernel.unprivileged_userns_clone", "0", "1"),
                                             std::tuple("user.max_user_namespaces", "0", "15000")}) {
        const std::string file = "/proc/sys/" + replace_all(setting, ".", "/");
        if (access(file.c_str(), R_OK) == 0 && trim(read_file(file)) == bad) {
            return fmt::format("run `sudo sysctl {}={}`", setting, good);
        }
    }
    return "in a container, allow namespaces, as `--privileged` does";
}

} // namespace

Findings check_sandbox(const Needs& needs, const Variables& variables) {
    using enum Finding::Level;
    const bool is_needed =
        std::ranges::any_of(needs.variants, [](const auto& variant) { return bool(variant.recipe->base); });
    const int refusal = try_namespaces();
    Findings findings{{"namespaces", ok, "they can be made"}};
    if (refusal != 0) {
        const std::string cause =
            refusal == ENOSPC ? "their limit is reached" : std::generic_category().message(refusal);
        findings = {{"namespaces", warning, "they can't be made: " + cause, fix_for_namespaces()}};
    }
    // In the order in which `run` tries them. One that works is enough.
    Strings failures;
    for (const std::string engine : {"bwrap", "podman", "docker"}) {
        const auto program = find_program(engine, variables);
        if (!program && engine == "bwrap" && refusal == 0) {
            findings.push_back({"sandbox", ok, "rigup will fetch bwrap when a base needs it"});
            return findings;
        }
        const std::string failure = program ? engine_failure(engine, *program, variables) : "not installed";
        if (failure.empty()) {
            findings.push_back({"sandbox", ok, engine + " works"});
            return findings;
        }
        failures.push_back(fmt::format("{}: {}", engine, cut(failure, "\n").first));
    }
    findings.push_back({"sandbox", is_needed ? problem : warning,
                        fmt::format("no engine works, and {} needs one ({})",
                                    is_needed ? "the recipe's `base`" : "a recipe with a `base`", join(failures, "; ")),
                        (refusal == 0 ? "repair bwrap" : fix_for_namespaces()) +
                            ", install podman or docker, or run on the host with --engine none"});
    return findings;
}

} // namespace rigup::host
