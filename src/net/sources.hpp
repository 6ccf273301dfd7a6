#pragma once

#include "base/location.hpp"
#include "net/settings.hpp"

namespace rigup {

/// Translates between locations, which are the same on every machine, and this machine's URLs.
class Sources {
public:
    /// `aliases` maps each address in the recipe from the form that a lock may hold to the one that works.
    Sources(const Settings& settings, StringMap aliases);

    /// In the order to try them, which starts at mirror number `first` and wraps around.
    Strings urls(const Location& location, size_t first = 0) const;
    /// The reverse of Location::text, as far as `urls` can tell.
    Location parse(const std::string& text) const;
    Location locate(std::string_view url) const;
    /// An address from the recipe, under its source's name if it spells out where that source is.
    Location named(const std::string& address) const;
    /// Where a link in an index in `folder` leads. A relative one stays on whichever mirror is in use.
    Location follow(const Location& folder, const std::string& link) const;
    /// Whether rigup's own settings name the source.
    bool is_named(std::string_view source) const { return std::ranges::contains(named_, source); }
    /// See Settings.
    const std::string& remote_cache() const { return remote_cache_; }

    /// A URL as it may appear in a message.
    std::string display(std::string_view url) const;
    /// The `user:password` that a known address gives for the URL's server, or nothing.
    std::string user_info_for(std::string_view url) const;
    /// Plain HTTP is for loopback and for the servers that the settings name.
    bool may_use_plain_http(std::string_view url) const;

private:
    Addresses configured_;
    Strings named_;
    std::string remote_cache_;
    Addresses defaults_ = default_addresses();
    StringMap aliases_;
};

/// `reference` as a link on the page at `base`.
std::string resolve_url(const std::string& base, const std::string& reference);

} // namespace rigup
