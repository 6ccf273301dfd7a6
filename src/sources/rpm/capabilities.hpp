#pragma once

#include <string>
#include <string_view>

namespace rigup::rpm {

/// The `security.capability` attribute for text such as `cap_net_raw,cap_net_admin=ep`. Empty when it grants nothing.
std::string encode_capabilities(std::string_view text);

} // namespace rigup::rpm
