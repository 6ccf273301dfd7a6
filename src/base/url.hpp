#pragma once

#include <string>
#include <string_view>

namespace rigup {

bool is_url(std::string_view text);
/// Scheme, host and port.
std::string origin_of(std::string_view url);
/// `user:password`, or nothing.
std::string_view user_info_of(std::string_view url);
/// Drops the user and password, and the `/t/TOKEN` of conda's servers.
std::string without_credentials(std::string_view url);
/// Drops the query and the fragment.
std::string_view without_query(std::string_view url);
bool is_loopback(std::string_view url);

/// For a value in a query.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);
/// The last part of the path, decoded.
std::string file_name_of(std::string_view url);
std::string file_url(std::string_view absolute_path);

} // namespace rigup
