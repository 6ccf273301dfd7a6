#pragma once

#include "sources/distro/index.hpp"

namespace rigup::distro {

/// The ways to read a request for a package, the most literal first. An equal version is a pattern.
/// apt's forms are `name`, `name=1.2*` and `name (>= 1.2)`; dnf's are also `name-1.2-3`.
std::vector<Relation> readings_of(std::string_view spec, PackageFormat format);

/// Takes an operator such as `>=` or `<<` from the start of `rest`.
uint8_t take_comparison(std::string_view& rest);

/// A pattern may leave out the epoch, the release, or the last of the dotted numbers.
bool version_fits(std::string_view pattern, std::string_view version);

} // namespace rigup::distro
