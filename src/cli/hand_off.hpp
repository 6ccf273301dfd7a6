#pragma once

#include "cli/session.hpp"
#include "provision/based_toolchain.hpp"

namespace rigup::cli {

/// The options of `run`, `shell` and `build`.
std::vector<Option> hand_off_options();
Option engine_option();
bool uses_sandbox(Session& session, const Arguments& arguments);

/// An installed toolchain that is ready to run commands, on the host or in the sandbox.
class HandOff : Immovable {
public:
    /// The sandbox has `folders` besides the recipe's and the current one.
    HandOff(Session& session, const Arguments& arguments, std::vector<fs::path> folders = {});

    bool is_sandboxed() const { return based_ != nullptr; }
    /// On the host.
    const fs::path& prefix_folder() const { return prefix_folder_; }
    /// All that commands see.
    Variables& variables() { return confined_.command.variables; }

    /// Gives the command this process's streams, terminal and signals. Returns the exit status, if it returns.
    int become(Command command);
    /// Collects what it prints.
    Outcome run(Command command);

private:
    void prepare_host(const Arguments& arguments);
    void prepare_sandbox(const Arguments& arguments, std::vector<fs::path> folders);
    Confined complete(Command command) const;

    Session& session_;
    std::unique_ptr<BasedToolchain> based_;
    std::optional<FileLock> in_use_;
    fs::path prefix_folder_;
    /// Without a sandbox, only its variables count.
    Confined confined_;
};

} // namespace rigup::cli
