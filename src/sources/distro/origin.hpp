#pragma once

#include "base/request.hpp"

namespace rigup::distro {

/// A repository that a base is set up for.
struct BaseRepository {
    /// With whole URLs as locations, unless it is one of the named sources.
    Repository repository;
    /// The content of the keys that are files of the base.
    Strings keys;
};

} // namespace rigup::distro
