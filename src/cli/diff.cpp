#include "cli/output.hpp"
#include "cli/session.hpp"
#include "lock/lock_file.hpp"
#include "lock/queries.hpp"

namespace rigup::cli {
namespace {

/// The version, with as much more as it takes to tell it from the other side.
std::string describe_side(const ArtifactPtr& side, const ArtifactPtr& other) {
    std::string text = side->version;
    if (other && side->version == other->version) {
        text += " " + (side->build != other->build ? side->build : "sha256:" + side->sha256.substr(0, 12));
    }
    return std::string(trim(text));
}

int diff(Session& session, const Arguments& arguments) {
    const Lock old_lock = load_lock(arguments.value("OLD"));
    Json json = Json::array();
    std::string text;
    std::string heading;
    for (const auto& [platform, variant, before, after] :
         changes_between(old_lock, load_lock(arguments.value("NEW")))) {
        const std::string& name = (before ? before : after)->name;
        json.push_back({{"platform", platform.name},
                        {"variant", variant},
                        {"name", name},
                        {"change", !before  ? "added"
                                   : !after ? "removed"
                                            : "changed"},
                        {"old", before ? Json(describe_side(before, after)) : Json()},
                        {"new", after ? Json(describe_side(after, before)) : Json()}});
        if (const std::string target = target_text(platform, variant); std::exchange(heading, target) != target) {
            text += target + "\n";
        }
        text += !before  ? fmt::format("  + {}\n", after->title())
                : !after ? fmt::format("  - {}\n", before->title())
                         : fmt::format("  ~ {} {} -> {}\n", name, describe_side(before, after),
                                       describe_side(after, before));
    }
    session.wants_json() ? print_json(json) : print(text);
    return 0;
}

} // namespace

Subcommand diff_command() {
    return {"diff",
            "Show how two locks differ",
            {{.names = "OLD", .takes = Option::Takes::value, .help = "A lock", .is_required = true},
             {.names = "NEW", .takes = Option::Takes::value, .help = "Another", .is_required = true}},
            diff};
}

} // namespace rigup::cli
