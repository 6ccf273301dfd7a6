#pragma once

#include "fleet/bundle_format.hpp"
#include "provision/depot.hpp"
#include "store/cache.hpp"

namespace rigup::fleet {

/// A bundle, every byte of which has been checked.
class Bundle final : public Depot {
public:
    Bundle(const fs::path& path, const Cache& cache, Reporter& reporter);

    const std::string& name() const { return name_; }
    std::string lock_text() const;

    /// Fails, before it consumes anything, if it lacks a file that is not on this machine either.
    std::vector<Download> supply(std::vector<Download> downloads, Http& http) override;
    std::optional<std::string> document(const std::string& sha256) override;

private:
    void verify_contents(const Cache& cache, Reporter& reporter) const;
    bool has(const Download& download) const;
    Response answer(const Request& request) const;

    std::string name_;
    File file_;
    BundleIndex index_;
    std::map<std::string, const BundleMember*, std::less<>> by_hash_;
};

} // namespace rigup::fleet
