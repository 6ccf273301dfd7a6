#include "lock/queries.hpp"

#include <deque>
#include <set>

namespace rigup {

std::string normalized_name(std::string_view name) {
    std::string normal;
    for (const char c : lowercase(name)) {
        if (c != '-' && c != '_' && c != '.') {
            normal += c;
        } else if (!normal.ends_with('-')) {
            normal += '-';
        }
    }
    return normal;
}

std::vector<Strings> chains_to(const Toolchain& toolchain, const std::string& name) {
    std::map<std::string, Strings> needed_by;
    for (const auto& package : toolchain.packages) {
        for (const auto& dependency : package->dependency_names()) {
            needed_by[normalized_name(dependency)].push_back(package->name);
        }
    }
    std::vector<Strings> chains;
    if (toolchain.requested.contains(name)) {
        chains.push_back({name});
    }
    Strings direct = needed_by[normalized_name(name)];
    sort_unique(direct);
    for (const auto& first : direct) {
        std::set<std::string> seen{name, first};
        for (std::deque<Strings> open{{first, name}}; !open.empty(); open.pop_front()) {
            const Strings chain = open.front();
            if (toolchain.requested.contains(chain.front())) {
                chains.push_back(chain);
                continue;
            }
            for (const auto& dependent : needed_by[normalized_name(chain.front())]) {
                if (seen.insert(dependent).second) {
                    open.emplace_back(1, dependent).append_range(chain);
                }
            }
        }
    }
    return chains;
}

Artifacts installation_order(const Artifacts& packages) {
    std::multimap<std::pair<Artifact::Kind, std::string>, ArtifactPtr> by_name;
    for (const auto& package : packages) {
        by_name.emplace(std::pair(package->kind, package->name), package);
    }
    Artifacts order;
    std::set<const Artifact*> seen;
    const auto visit = [&](this const auto& self, const ArtifactPtr& package) -> void {
        if (!seen.insert(package.get()).second) {
            return;
        }
        Strings names = package->dependency_names();
        std::ranges::sort(names);
        for (const auto& name : names) {
            if (const auto found = by_name.find({package->kind, name}); found != by_name.end()) {
                self(found->second);
            }
        }
        order.push_back(package);
    };
    for (const auto& [key, package] : by_name) {
        visit(package);
    }
    return order;
}

std::vector<Change> changes_between(const Lock& before, const Lock& after) {
    std::map<std::tuple<Platform, StringMap, std::string, Artifact::Kind>, Change> pairs;
    for (const auto& [lock, side] : {std::pair(&before, &Change::before), std::pair(&after, &Change::after)}) {
        for (const auto& toolchain : lock->toolchains) {
            Artifacts packages = toolchain.packages;
            if (const std::string digest = value_of(toolchain.choices, base_digest_choice); !digest.empty()) {
                packages.push_back(std::make_shared<const Artifact>(
                    Artifact{.kind = Artifact::Kind::archive, .name = "base", .version = digest, .sha256 = digest}));
            }
            for (const auto& package : packages) {
                Change& change = pairs[{toolchain.platform, toolchain.variant, package->name, package->kind}];
                change.platform = toolchain.platform;
                change.variant = toolchain.variant;
                change.*side = package;
            }
        }
    }
    std::vector<Change> changes;
    for (auto& [key, change] : pairs) {
        if (!change.before || !change.after || change.before->sha256 != change.after->sha256) {
            changes.push_back(std::move(change));
        }
    }
    return changes;
}

} // namespace rigup
