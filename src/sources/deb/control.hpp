#pragma once

#include "base/platform.hpp"
#include "base/stanza.hpp"
#include "sources/distro/index.hpp"

namespace rigup::deb {

/// amd64 or arm64.
std::string architecture_of(const Platform& platform);

/// A field such as Depends.
std::vector<distro::Dependency> parse_relations(std::string_view field);

/// From an index or from dpkg's status; without a location.
distro::Record record_of(const Stanza& control);

} // namespace rigup::deb
