#pragma once

#include "base/platform.hpp"
#include "net/documents.hpp"
#include "sources/distro/index.hpp"
#include "sources/distro/keyring.hpp"

namespace rigup::deb {

struct Suite {
    std::unique_ptr<distro::Index> index;
    /// The repository's, unless the suite asks to be used only on request, as backports do.
    int priority = 0;
};

/// Checks the chain from the keys to the lists of packages.
Suite open_suite(const Repository& repository, const distro::Keyring& keys, const Platform& platform,
                 Documents& documents);

} // namespace rigup::deb
