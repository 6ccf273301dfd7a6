#pragma once

#include "base/reporter.hpp"
#include "net/connection.hpp"
#include "net/sources.hpp"

namespace rigup {

/// As many requests as one server should get at once.
inline constexpr size_t connection_count = 16;

/// Requests with retries and failover. Calls block, and are safe from any number of threads.
class Http : Immovable {
public:
    Http(Sources sources, const Variables& variables, bool offline, Reporter& reporter);

    const Sources& sources() const { return sources_; }
    bool is_offline() const { return !offline_.empty(); }
    /// `reason` says why a file can't be had. Not while requests are under way.
    void go_offline(std::string reason) { offline_ = std::move(reason); }
    Reporter& reporter() const { return reporter_; }

    /// Lets plain HTTP serve what is under `url`, because a signature or a locked hash vouches for it.
    void allow_plain_http(const std::string& url);
    /// Throws what a request for `url` would throw before it is sent.
    /// `asked_for` is the URL before any redirect.
    void require_allowed(const std::string& url, const std::string& asked_for = "") const;
    /// One try.
    Response send(const Request& request);

    /// Calls `attempt` with one URL after another, and again after a pause, until it throws no HttpError.
    /// The final error's kind is `absent` only if every mirror said so.
    void try_mirrors(Strings urls, const std::function<void(const std::string&)>& attempt,
                     const std::stop_token& stop = {}, const std::string& failure_text = "");

    /// A small file whose hash is known.
    std::string fetch_verified(const Strings& urls, const std::string& sha256);

    struct Measure {
        std::string sha256;
        uint64_t size = 0;
    };
    /// Completes what an index left out, downloading the file only if it must.
    Measure measure(const Strings& urls, Measure known);

private:
    using Clock = std::chrono::steady_clock;

    Response send_on_idle_connection(const Request& request);
    void note_trouble(const std::string& url, std::chrono::seconds pause);
    /// When the URL's server may be asked again; nothing if it has given no trouble.
    std::optional<Clock::time_point> trouble_with(const std::string& url);

    Sources sources_;
    TrustStore trust_;
    std::string netrc_;
    std::string offline_;
    Reporter& reporter_;
    mutable std::mutex mutex_;
    Strings vouched_for_;
    std::vector<std::unique_ptr<Connection>> idle_;
    std::map<std::string, Clock::time_point> troubled_;
};

/// The error for bytes that are not the ones that were pinned.
Error hash_mismatch(std::string_view expected, std::string_view actual);

} // namespace rigup
