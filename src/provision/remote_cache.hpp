#pragma once

#include "oci/registry.hpp"
#include "provision/depot.hpp"

namespace rigup {

/// A registry's repository whose blobs are original archives and bases' blobs. Reading it never fails a command:
/// one that does not work is given up, with one warning.
class RemoteCache final : public Depot {
public:
    /// `address` is the setting.
    RemoteCache(const std::string& address, Http& http, Variables variables);

    std::vector<Download> supply(std::vector<Download> downloads, Http& http) override;
    std::optional<std::string> document(const std::string& sha256) override;

    const std::string& name() const { return name_; }
    oci::Registry& registry() { return registry_; }

private:
    using Clock = std::chrono::steady_clock;

    bool is_usable();
    Response send(const Request& original);
    /// Tells a registry that is down from one that has trouble with one request.
    void judge(const HttpError& error);
    void give_up(const Error& error);
    void note_failure(const std::string& file, const Error& error);

    Http& http_;
    Variables variables_;
    oci::Registry registry_;
    std::string name_;
    std::once_flag probed_;
    std::atomic<bool> is_given_up_ = false;
    std::mutex mutex_;
    std::optional<Clock::time_point> failing_since_;
};

} // namespace rigup
