#pragma once

// What a base says to apt and dpkg.
#include "base/platform.hpp"
#include "rootfs/system_files.hpp"
#include "sources/distro/index.hpp"
#include "sources/distro/origin.hpp"

namespace rigup::deb {

inline constexpr const char* status_file = "var/lib/dpkg/status";

/// A Debian or Ubuntu that lists none gets its own release.
std::vector<distro::BaseRepository> repositories_of(const SystemFiles& base, const Platform& platform);
/// The keys that apt takes for a repository that names none.
Strings trusted_keys(const SystemFiles& base);
std::vector<distro::Record> installed_packages(const SystemFiles& base);

} // namespace rigup::deb
