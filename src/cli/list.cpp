#include "cli/output.hpp"
#include "cli/session.hpp"

namespace rigup::cli {
namespace {

int list(Session& session, const Arguments& /*arguments*/) {
    Json json = Json::array();
    std::vector<Strings> rows{{"NAME", "VERSION", "BUILD", "KIND", "SIZE", "FROM"}};
    for (const auto& package : session.toolchain().packages) {
        const Location& location = package->location;
        const std::string kind(name_of(package->kind));
        json.push_back({{"name", package->name},
                        {"version", package->version},
                        {"build", package->build},
                        {"kind", kind},
                        {"source", location.source},
                        {"path", location.path},
                        {"sha256", package->sha256},
                        {"size", package->size}});
        rows.push_back({package->name, package->version, package->build, kind, format_bytes(package->size),
                        join_path(location.source, parent_of(parent_of(location.path)))});
    }
    session.wants_json() ? print_json(json) : print_table(rows);
    return 0;
}

} // namespace

Subcommand list_command() {
    return {"list", "List the locked packages", {}, list};
}

} // namespace rigup::cli
