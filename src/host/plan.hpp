#pragma once

#include "base/reporter.hpp"
#include "host/cleanups.hpp"
#include "host/guard.hpp"
#include "host/swap_plan.hpp"
#include "host/tally.hpp"

namespace rigup::host {

struct Step {
    enum class State : uint8_t {
        /// There is nothing to remove.
        absent,
        /// There is, and all of it must stay.
        kept,
        /// Its disk has `min-free` without it, so it was not measured.
        not_needed,
        planned,
        removed,
        failed,
    };

    Cleanup cleanup;
    std::vector<fs::path> paths;
    /// A folder on the disk that it frees.
    fs::path place;
    State state = State::absent;
    Tally tally;
};

/// What a request comes to on this machine. Making one changes nothing.
class Plan {
public:
    Plan(Request request, const Variables& variables, Reporter& reporter);

    const std::vector<Step>& steps() const { return steps_; }
    const SwapPlan& swap() const { return swap_; }
    bool has_work() const;
    bool needs_root() const;

    /// Of what stays, and of a `min-free` that is out of reach.
    void warn() const;
    /// Fails when the swap can't be had.
    void check() const;
    /// Does all that can be done, and then fails if that was not all.
    void apply();

private:
    void measure(Step& step, Guard& guard);
    Tally perform(const Step& step, const Guard& guard, Pass pass) const;
    void remove(Step& step, const Guard& guard);
    /// What is free on the disk of `place` after the steps planned so far, before the new swap.
    uint64_t expected_free(const fs::path& place) const;
    /// What must be free there before the new swap is made.
    uint64_t wanted_free(const fs::path& place) const;
    bool is_partial() const;

    Request request_;
    const Variables& variables_;
    Reporter& reporter_;
    SwapPlan swap_;
    std::vector<Step> steps_;
};

/// Keeps other runs from changing the system at `root`, where both would add the swap that is missing.
File lock_root(const fs::path& root, Reporter& reporter);

} // namespace rigup::host
