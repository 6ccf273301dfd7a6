#pragma once

#include "cli/session.hpp"

// What rigup tells a GitHub Actions runner. Elsewhere none of this does anything.
// The runner reads workflow commands from both streams, so they go to stderr, and stdout keeps only data.

namespace rigup::cli {

/// Folds what is said about installing the toolchain, while this lives.
class LogGroup : Immovable {
public:
    LogGroup(Session& session, const Arguments& arguments);
    ~LogGroup();

private:
    bool is_open_;
};

void annotate_for_github(const Error& error, const Variables& variables);

struct StepReport {
    StringMap outputs;
    /// Of the summary, which also describes the toolchain.
    std::string heading;
    std::vector<std::pair<std::string, std::string>> rows;
};

/// A failure is only a warning: the work itself is done.
void report_to_github(Session& session, const StepReport& report);

void append_to_runner_file(const fs::path& file, std::string_view text);

} // namespace rigup::cli
