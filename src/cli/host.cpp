#include "cli/output.hpp"
#include "cli/session.hpp"
#include "host/plan.hpp"

#include <unistd.h>

#include <iostream>

namespace rigup::cli {
namespace {

host::Request host_request(Session& session, const Arguments& arguments) {
    if (arguments.has("--request")) {
        if (arguments.has("--root") || arguments.has("--undo") || arguments.has("--swap-dir")) {
            throw Error("--request takes the place of --root, --undo and --swap-dir").as_usage();
        }
        return host::Request::from_words(arguments.values("--request"));
    }
    host::Request request{.root = host::checked_root(arguments.has("--root") ? arguments.value("--root") : "/"),
                          .swap_folder = arguments.value("--swap-dir"),
                          .undo = arguments.has("--undo")};
    if (arguments.has("--swap-dir") && !request.swap_folder.is_absolute()) {
        throw Error("--swap-dir needs an absolute path").as_usage();
    }
    if (!request.undo) {
        request.read(session.selection().all(session.project()), session.project().file, session.variables());
    }
    return request;
}

std::string_view word_for_step(host::Step::State state) {
    constexpr std::array words{"absent", "kept", "not-needed", "remove", "removed", "failed"};
    return words.at(std::to_underlying(state));
}

std::string describe_host_step(const host::Step& step) {
    const host::Tally& tally = step.tally;
    if (step.state == host::Step::State::not_needed) {
        return "unless the disk is still short of min-free";
    }
    Strings parts;
    if (!tally.packages.empty()) {
        parts.push_back(fmt::format("{}: {}", counted(tally.packages.size(), "package"), join(tally.packages, " ")));
    } else if (tally.images > 0) {
        parts.push_back(counted(tally.images, "image"));
    } else if (tally.has_work() && !step.paths.empty()) {
        parts.push_back(fmt::format("{} in {}", counted(tally.files, "file"),
                                    join_some(Strings(step.paths.begin(), step.paths.end()), 3)));
    } else if (step.state == host::Step::State::planned && tally.failures.empty() && !tally.is_partial) {
        parts.emplace_back("counted with an earlier item");
    }
    if (tally.is_partial) {
        parts.emplace_back("what only root can see");
    }
    return join(parts, ", and ");
}

std::vector<Strings> host_plan_rows(const host::Plan& plan) {
    std::vector<Strings> rows{{"ITEM", "ACTION", "SIZE", "WHAT"}};
    const host::SwapPlan& swap = plan.swap();
    for (const auto& area : swap.to_remove) {
        rows.push_back({"swap", area.is_file ? "remove" : "turn off", format_bytes(area.size), area.path});
    }
    for (const auto& step : plan.steps()) {
        Strings& row = rows.emplace_back(Strings{step.cleanup.name, std::string(word_for_step(step.state))});
        if (const std::string what = describe_host_step(step); !what.empty()) {
            row.append_range(Strings{step.tally.has_work() ? format_bytes(step.tally.bytes) : "", what});
        }
    }
    if (!swap.new_file.empty()) {
        rows.push_back({"swap", "add", format_bytes(swap.new_file_size),
                        fmt::format("{}, beside the {} in use", swap.new_file.native(), format_bytes(swap.active))});
    }
    return rows;
}

Json host_plan_json(const host::Plan& plan, const fs::path& root, bool changed) {
    Json steps = Json::array();
    uint64_t bytes = 0;
    for (const auto& [cleanup, paths, place, state, tally] : plan.steps()) {
        steps.push_back({{"name", cleanup.name},
                         {"action", word_for_step(state)},
                         {"paths", Strings(paths.begin(), paths.end())},
                         {"bytes", tally.bytes},
                         {"files", tally.files},
                         {"packages", tally.packages},
                         {"images", tally.images},
                         {"partial", tally.is_partial},
                         {"kept", tally.kept},
                         {"failures", tally.failures}});
        bytes += tally.bytes;
    }
    const host::SwapPlan& swap = plan.swap();
    Strings removed;
    for (const auto& area : swap.to_remove) {
        removed.push_back(area.path);
    }
    const Json added =
        swap.new_file.empty() ? Json() : Json{{"path", swap.new_file.native()}, {"bytes", swap.new_file_size}};
    return {{"root", root.native()},
            {"changed", changed},
            {"needs-root", plan.needs_root()},
            {"free-disk", steps},
            {"bytes", bytes},
            {"free", host::Disk::of(root).free},
            {"swap", {{"active", host::total_size(host::active_swap(root))}, {"add", added}, {"remove", removed}}}};
}

void ask_to_change_host(const host::Plan& plan, bool was_shown) {
    if (isatty(STDIN_FILENO) != 1 || isatty(STDERR_FILENO) != 1) {
        throw Error("`host` asks before it changes this machine, and there is no terminal to ask on")
            .with_hint("nothing was changed; --yes agrees to the plan, and --dry-run only shows it");
    }
    for (const auto& row : was_shown ? std::vector<Strings>() : host_plan_rows(plan)) {
        std::cerr << join(row, "  ") << '\n';
    }
    std::cerr << (plan.needs_root() ? "Do this, with sudo? [y/N] " : "Do this? [y/N] ");
    std::string line;
    std::getline(std::cin, line);
    if (const std::string answer = lowercase(trim(line)); answer != "y" && answer != "yes") {
        throw Error("not agreed to, so nothing was changed");
    }
}

Strings arguments_for_root(const host::Request& request, const Arguments& arguments) {
    Strings words{"host", "--yes", "--color", arguments.value("--color", "auto")};
    for (const char* flag : {"--json", "--quiet", "--verbose"}) {
        if (arguments.has(flag)) {
            words.emplace_back(flag);
        }
    }
    for (const auto& word : request.words()) {
        words.append_range(Strings{"--request", word});
    }
    return words;
}

int prepare_host(Session& session, const Arguments& arguments) {
    const host::Request request = host_request(session, arguments);
    Reporter& reporter = session.reporter();
    const bool is_dry = arguments.has("--dry-run");
    const bool came_through_sudo = arguments.has("--request");
    const File alone = is_dry ? File() : host::lock_root(request.root, reporter);
    host::Plan plan(request, session.variables(), reporter);

    const bool shows_plan = !session.wants_json() && (is_dry || (!came_through_sudo && !arguments.has("--quiet")));
    if (const auto rows = host_plan_rows(plan); shows_plan && rows.size() > 1) {
        print_table(rows);
    }
    if (!came_through_sudo) {
        plan.warn();
    }
    plan.check();
    const bool changes = plan.has_work() && !is_dry;
    const auto print_result = [&] {
        if (session.wants_json()) {
            print_json(host_plan_json(plan, request.root, changes));
        }
    };
    if (!changes) {
        reporter.info("{}", plan.has_work() ? "This is a dry run: nothing was changed" : "Nothing to do");
        print_result();
        return 0;
    }

    if (!arguments.has("--yes") && value_of(session.variables(), "RUNNER_ENVIRONMENT") != "github-hosted") {
        ask_to_change_host(plan, shows_plan && isatty(STDOUT_FILENO) == 1);
    }
    if (plan.needs_root() && !came_through_sudo) {
        reporter.info("This needs root, so it goes on through sudo");
        host::become_root(arguments_for_root(request, arguments), session.variables());
    }
    try {
        plan.apply();
    } catch (const Error&) {
        print_result();
        throw;
    }
    reporter.info("{} has {} free and {} of swap", request.root.native(),
                  format_bytes(host::Disk::of(request.root).free),
                  format_bytes(host::total_size(host::active_swap(request.root))));
    print_result();
    return 0;
}

} // namespace

Subcommand host_command() {
    using enum Option::Takes;
    return {"host",
            "Free disk space and set up swap, as the recipe's `host` says",
            {{"--dry-run", nothing, "Only show the plan, with sizes"},
             {"-y,--yes", nothing, "Do not ask first"},
             {"--undo", nothing, "Only take back the swap that rigup added"},
             {"--root", value, "Work on a mounted runner image; its swap file is turned on here", "DIR"},
             {"--swap-dir", value, "Where a swap file goes; by default /mnt or /", "DIR"},
             {"--request", values, "What rigup passes to itself through sudo, in place of the recipe", "KEY=VALUE"}},
            prepare_host};
}

} // namespace rigup::cli
