#pragma once

#include "base/text.hpp"

namespace rigup {

/// The sections of a file in Python's configparser format, such as pip.conf or entry_points.txt.
std::map<std::string, StringMap> parse_ini(std::string_view file);

} // namespace rigup
