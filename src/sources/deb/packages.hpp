#pragma once

#include "base/platform.hpp"
#include "sources/distro/index.hpp"

namespace rigup::deb {

/// `lists` are the texts of a repository's Packages files. A record is parsed when it is first asked for.
std::unique_ptr<distro::Index> index_packages(Strings lists, const Repository& repository, const Platform& platform);

} // namespace rigup::deb
