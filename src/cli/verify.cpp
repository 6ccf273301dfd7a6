#include "cli/output.hpp"
#include "cli/session.hpp"

namespace rigup::cli {
namespace {

int verify(Session& session, const Arguments& /*arguments*/) {
    Prefix prefix = session.prefix();
    const auto [checked, differences] = prefix.verify();
    Json listed = Json::array();
    std::vector<Strings> rows;
    Strings paths;
    for (const auto& [path, condition] : differences) {
        const std::string problem = condition == Condition::missing ? "missing" : "changed";
        listed.push_back({{"path", path}, {"problem", problem}});
        rows.push_back({problem, path});
        paths.push_back(path);
    }
    session.wants_json()
        ? print_json({{"prefix", prefix.path().string()}, {"checked", checked}, {"differences", listed}})
        : print_table(rows);
    if (!differences.empty()) {
        throw Error("{} is not as it was installed", prefix.path().string())
            .because("these differ: " + join_some(paths, 5))
            .with_hint("`rigup install --repair` restores them");
    }
    session.reporter().info("Verified {} in {}", counted(checked, "file"), prefix.path().string());
    return 0;
}

} // namespace

Subcommand verify_command() {
    return {"verify", "Rehash the installed files", {prefix_option()}, verify};
}

} // namespace rigup::cli
