#include "host/docker.hpp"

#include "base/error.hpp"
#include "base/process.hpp"

#include <unistd.h>

namespace rigup::host {
namespace {

/// Empty when there is none.
fs::path engine_socket(const Guard& guard) {
    for (const char* name : {"run/docker.sock", "var/run/docker.sock"}) {
        std::error_code absent;
        if (fs::path socket = guard.root() / name; !guard.leads_out_of_root(socket) && fs::is_socket(socket, absent)) {
            return socket;
        }
    }
    return {};
}

} // namespace

Tally sweep_images(const Guard& guard, const Variables& variables, Pass pass) {
    const fs::path socket = engine_socket(guard);
    if (socket.empty()) {
        return {};
    }
    const auto program = find_program("docker", variables);
    if (!program) {
        return {.kept = {{"Docker's images", "there is no docker on PATH"}}};
    }
    if (access(socket.c_str(), W_OK) != 0) {
        return {.needs_root = true, .is_partial = true};
    }
    const auto docker = [&](const Strings& words) {
        Command command{{*program, "--host", "unix://" + socket.native()}, {{"PATH", value_of(variables, "PATH")}}};
        command.arguments.append_range(words);
        return run_command(command);
    };
    const Outcome usage =
        docker({"system", "df", "--format", "{{.Type}} {{.TotalCount}} {{.Active}} {{.Reclaimable}}"});
    const Strings words = split(cut(cut(usage.output, "Images ").second, "\n").first, " ");
    if (usage.status != 0 || words.size() < 3) {
        return {.kept = {{"Docker's images", fmt::format("the engine does not answer: {}", trim(usage.errors))}}};
    }
    const uint64_t total = parse_count(words[0]).value_or(0);
    const uint64_t unused = total - std::min(total, parse_count(words[1]).value_or(0));
    if (unused == 0) {
        return {};
    }
    if (pass == Pass::remove) {
        if (const Outcome outcome = docker({"image", "prune", "--all", "--force"}); outcome.status != 0) {
            throw Error("docker could not remove its images").because(std::string(trim(outcome.errors)));
        }
    }
    return {.bytes = parse_size(words[2]).value_or(0), .images = unused};
}

} // namespace rigup::host
