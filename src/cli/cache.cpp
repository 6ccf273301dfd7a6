#include "cli/output.hpp"
#include "cli/session.hpp"
#include "provision/housekeeping.hpp"

namespace rigup::cli {
namespace {

int manage_cache(Session& session, const Arguments& arguments) {
    const Cache cache = session.cache();
    const std::string folder = cache.root;
    const std::string action = arguments.value("ACTION");
    if (action == "dir") {
        session.wants_json() ? print_json({{"dir", folder}}) : print(folder + "\n");
    } else if (action == "info") {
        const auto [packages, bytes, prefixes] = summarize_cache(cache);
        session.wants_json()
            ? print_json({{"dir", folder}, {"packages", packages}, {"bytes", bytes}, {"prefixes", prefixes}})
            : print_table({{"folder", folder},
                           {"packages", std::to_string(packages)},
                           {"size", format_bytes(bytes)},
                           {"prefixes", std::to_string(prefixes)}});
    } else {
        const uint64_t freed = (action == "prune" ? prune_cache : clean_cache)(cache, session.reporter());
        session.reporter().info("Freed {}", format_bytes(freed));
        if (session.wants_json()) {
            print_json({{"dir", folder}, {"freed", freed}});
        }
    }
    return 0;
}

} // namespace

Subcommand cache_command() {
    return {"cache",
            "Show the cache, or remove from it",
            {{.names = "ACTION",
              .takes = Option::Takes::value,
              .help = "prune removes what no prefix uses; clean removes all, default prefixes too",
              .choices = {"dir", "info", "prune", "clean"},
              .is_required = true}},
            manage_cache};
}

} // namespace rigup::cli
