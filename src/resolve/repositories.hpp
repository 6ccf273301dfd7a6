#pragma once

#include "net/sources.hpp"
#include "rootfs/system_files.hpp"
#include "sources/distro/origin.hpp"
#include "toolkits/system_requests.hpp"

namespace rigup {

/// The recipe's and the toolkits' repositories, then the base's others, under their sources' names where they have any.
std::vector<distro::BaseRepository> repositories_for(const SystemRequests& requests, const SystemFiles& base,
                                                     const Platform& platform, const Sources& sources);

/// The same for repositories that give the same index.
std::string identity_of(const distro::BaseRepository& repo);

/// What os-release will say in a root that is bootstrapped from these repositories, as far as their names tell.
StringMap release_of(const std::vector<Repository>& repos);

} // namespace rigup
