#pragma once

#include "provision/helper_programs.hpp"
#include "recipe/project.hpp"

namespace rigup {

/// Which pins to give up.
struct Updates {
    bool all = false;
    Strings names;
};

/// Locks every platform and variant. What the old lock has stays, as far as it still fits.
Lock resolve_project(const Project& project, const Lock& old, const Updates& updates, Fetcher& fetcher,
                     HelperPrograms& helpers, const Variables& variables);

} // namespace rigup
