#include "host/doctor.hpp"

#include "cli/output.hpp"
#include "cli/session.hpp"
#include "lock/lock_file.hpp"
#include "resolve/freshness.hpp"
#include "toolkits/requests.hpp"

namespace rigup::cli {
namespace {

/// A check that fails is a finding, and stops no other.
class Examination {
public:
    void run(const std::string& check, const std::string& fix, const std::function<host::Findings()>& examine) {
        try {
            findings_.append_range(examine());
        } catch (const Error& error) {
            if (error.is_usage()) {
                throw;
            }
            findings_.push_back(host::Finding::of(check, host::Finding::Level::problem, error, fix));
        } catch (const fs::filesystem_error& error) {
            findings_.push_back({check, host::Finding::Level::problem, error.what(), fix});
        }
    }

    const host::Findings& findings() const { return findings_; }

private:
    host::Findings findings_;
};

host::Findings examine_recipe(Session& session, const Arguments& arguments, host::Needs& needs) {
    if (arguments.value("--file").empty() && !Project::nearest_file()) {
        return {{"recipe", host::Finding::Level::ok, "none here, so only the machine is checked"}};
    }
    std::vector<host::Needs::Variant> variants;
    for (const Recipe* recipe : session.selection().all(session.project())) {
        if (recipe->platform == Platform::host()) {
            plan_requests(*recipe);
            variants.push_back({recipe});
        }
    }
    needs.variants = std::move(variants);
    return {{"recipe", host::Finding::Level::ok,
             fmt::format("{} has {} for this machine", fs::proximate(session.project().file).native(),
                         counted(needs.variants.size(), "variant"))}};
}

/// Never resolves. A stale lock is used only if --frozen says so.
host::Findings examine_lock(Session& session, const Arguments& arguments, Lock& lock, host::Needs& needs) {
    const std::string name = fs::proximate(session.lock_path());
    const bool exists = fs::exists(session.lock_path());
    if (exists) {
        lock = load_lock(session.lock_path());
    }
    if (!exists || (!arguments.has("--frozen") && !reasons_to_relock(session.project(), lock).empty())) {
        const bool stops_install =
            arguments.has("--locked") || arguments.has("--frozen") || (exists && is_enabled(session.variables(), "CI"));
        return {{"lock", stops_install ? host::Finding::Level::problem : host::Finding::Level::warning,
                 name + (exists ? " is stale" : " is missing"), "run `rigup lock`"}};
    }
    for (auto& [recipe, toolchain] : needs.variants) {
        toolchain = lock.find(recipe->platform, recipe->variant);
    }
    return {{"lock", host::Finding::Level::ok,
             name + (arguments.has("--frozen") ? " is used unchecked" : " is up to date")}};
}

void print_findings(const host::Findings& findings, Session& session, const Arguments& arguments) {
    constexpr std::array words{"ok", "warning", "problem"};
    Json listed = Json::array();
    std::vector<Strings> rows;
    for (const auto& [check, level, message, fix] : findings) {
        const char* status = words.at(std::to_underlying(level));
        listed.push_back(
            {{"check", check}, {"status", status}, {"message", message}, {"fix", fix.empty() ? Json() : Json(fix)}});
        if (level != host::Finding::Level::ok || !arguments.has("--quiet")) {
            rows.push_back({status, check, message});
        }
        if (!fix.empty()) {
            rows.push_back({"", "", "fix: " + fix});
        }
    }
    const bool is_well = !std::ranges::contains(findings, host::Finding::Level::problem, &host::Finding::level);
    session.wants_json() ? print_json({{"ok", is_well}, {"findings", listed}}) : print_table(rows);
}

int doctor(Session& session, const Arguments& arguments) {
    const Variables& variables = session.variables();
    const std::string other_cache = "set RIGUP_CACHE_DIR to a folder of your own";
    const std::string mount_proc = "make sure that /proc is mounted";
    Examination examination;
    host::Needs needs;
    Lock lock;
    examination.run("recipe", "correct the recipe", [&] { return examine_recipe(session, arguments, needs); });
    if (!needs.variants.empty()) {
        examination.run("lock", "run `rigup lock`", [&] { return examine_lock(session, arguments, lock, needs); });
    }
    examination.run("cache", other_cache, [&] { return host::check_cache(session.cache()); });
    examination.run("disk", other_cache, [&] { return host::check_disk(needs, session.cache()); });
    examination.run("memory", mount_proc, [&] { return host::check_memory(needs); });
    examination.run("swap", mount_proc, [&] { return host::check_swap(needs); });
    examination.run("driver", "reinstall the driver", [&] { return host::check_nvidia_driver(needs, variables); });
    examination.run("driver", "reinstall the driver", [&] { return host::check_amd_driver(needs); });
    examination.run("sandbox", "use --engine none", [&] { return host::check_sandbox(needs, variables); });
    examination.run("sources", "correct the settings", [&] {
        const Settings settings = Settings::load(variables);
        if (arguments.has("--offline")) {
            return host::Findings{{"sources", host::Finding::Level::ok, "not asked, because of --offline"}};
        }
        return host::check_sources(needs, settings, variables, session.reporter());
    });

    print_findings(examination.findings(), session, arguments);
    Strings failed;
    for (const auto& finding : examination.findings()) {
        if (finding.level == host::Finding::Level::problem && !std::ranges::contains(failed, finding.check)) {
            failed.push_back(finding.check);
        }
    }
    if (!failed.empty()) {
        throw Error("found problems with: {}", join(failed, ", "));
    }
    return 0;
}

} // namespace

Subcommand doctor_command() {
    return {"doctor", "Check the disk, memory, swap, driver, sandbox and sources, and say how to fix them", {}, doctor};
}

} // namespace rigup::cli
