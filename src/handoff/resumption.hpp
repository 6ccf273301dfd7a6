#pragma once

#include "base/process.hpp"
#include "base/reporter.hpp"
#include "handoff/checkout.hpp"
#include "handoff/state_file.hpp"

namespace rigup {

/// Where a build that can be resumed happens. Paths are canonical.
struct BuildSite {
    fs::path state_file;
    Checkout checkout;
    fs::path workdir;
    /// The recipe's `build.resume`.
    Strings folders;
    /// rigup's own, which are no part of the build even if they lie in the checkout.
    std::set<fs::path> own_folders;
    /// As in StateManifest.
    StringMap key;
    StringMap places;
};

/// Carries a build from one try to the next, through a state file.
///
/// Build tools compare times, and a new checkout has new ones. So each source that has the same content gets the time
/// that it had at the last try, and each one that differs gets a time after all that was built.
class Resumption {
public:
    /// Fails now if a state could not be saved later.
    Resumption(BuildSite site, Reporter& reporter);

    /// False when there is no state, or it is not for this build, which is said. Fails for a damaged one.
    bool restore();
    /// `run` runs a command in the toolchain. False when the folders hold nothing.
    bool save(const std::set<FileIdentity>& unfinished, const std::function<Outcome(Command)>& run);
    /// Removes the state of this build, which has finished. Another build's stays.
    void discard() const;

private:
    void require_real_folders() const;
    Snapshot survey_folders(const std::set<FileIdentity>& unfinished) const;
    Snapshot survey_sources() const;
    Strings ninja_commands(const Snapshot& saved, const std::function<Outcome(Command)>& run) const;
    bool decline(std::string_view reason) const;
    bool restore_from(StateReader& state);

    BuildSite site_;
    Reporter& reporter_;
    bool owns_state_ = false;
};

} // namespace rigup
