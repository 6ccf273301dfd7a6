#pragma once

#include "provision/based_toolchain.hpp"
#include "sbom/license.hpp"

#include <set>

namespace rigup::sbom {

struct Component {
    enum class Role : uint8_t { toolchain, base, package };

    Role role = Role::package;
    std::string name;
    std::string version;
    /// Empty for the toolchain.
    std::string package_url;
    std::string file_name;
    std::string download_url;
    /// Empty for what came inside something else.
    std::string sha256;
    License license;
    /// Positions in the bill.
    std::set<size_t> needs;
    std::set<size_t> contains;
};

/// What a toolchain is made of. It depends on the lock alone, and not on the machine or its cache.
struct Bill {
    /// The first is the toolchain, from which all others can be reached. No two have the same package URL.
    std::vector<Component> components;
    /// In seconds since 1970.
    int64_t created = 0;
};

/// Fetches the base, and the packages that say more of themselves than the lock does.
Bill bill_of(BasedToolchain& toolchain, int64_t created);

} // namespace rigup::sbom
