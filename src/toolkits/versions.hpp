#pragma once

#include "base/request.hpp"

namespace rigup {

/// A version key's value in conda's notation: `3.12` means any 3.12, a range stays as it is, `latest` is any.
std::string version_range(const Written& value);

} // namespace rigup
