#pragma once

#include "base/text.hpp"

#include <set>

namespace rigup::host {

/// What dpkg has installed, and which of it can go without breaking the rest.
class InstalledPackages {
public:
    /// Each is `name:architecture`, or a bare name where dpkg's record has no architecture.
    using Ids = std::set<std::string>;

    /// The texts of dpkg's `status` and apt's `extended_states`.
    InstalledPackages(std::string_view status, std::string_view apt_states);

    /// The large packages, those that can't work without them, and those that were installed only for either.
    /// Essential and held packages, kernels, `pinned`, and all that those depend on stay.
    Ids removable(const Ids& pinned) const;

private:
    struct Installed {
        std::string name;
        bool is_vital = false;
        bool is_automatic = false;
        /// Each has the names of which one is needed.
        std::vector<Strings> needs;
        /// Recommended or suggested names.
        std::vector<Strings> likes;
    };

    Ids providers_of(const Strings& names) const;
    Ids with_dependencies(Ids ids, bool also_liked) const;

    std::map<std::string, Installed> packages_;
    std::map<std::string, Ids> providers_;
};

} // namespace rigup::host
