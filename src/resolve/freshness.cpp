#include "resolve/freshness.hpp"

namespace rigup {

Strings reasons_to_relock(const Project& project, const Lock& lock) {
    std::map<std::pair<Platform, StringMap>, const Toolchain*> unmatched;
    for (const auto& toolchain : lock.toolchains) {
        unmatched[{toolchain.platform, toolchain.variant}] = &toolchain;
    }
    Strings reasons;
    for (const auto& recipe : project.recipes) {
        const auto locked = unmatched.extract({recipe.platform, recipe.variant});
        if (!locked) {
            reasons.push_back("it lacks " + target_text(recipe.platform, recipe.variant));
            continue;
        }
        const StringMap wanted = recipe.lock_inputs();
        const StringMap& had = locked.mapped()->inputs;
        Strings keys = keys_of(wanted);
        keys.append_range(keys_of(had));
        for (const auto& key : keys) {
            if (value_of(wanted, key) != value_of(had, key)) {
                reasons.push_back(fmt::format("`{}` is {:?} in the recipe and {:?} in the lock", key,
                                              value_of(wanted, key), value_of(had, key)));
            }
        }
    }
    for (const auto& [target, toolchain] : unmatched) {
        reasons.push_back("the recipe no longer has " + target_text(target.first, target.second));
    }
    sort_unique(reasons);
    return reasons;
}

} // namespace rigup
