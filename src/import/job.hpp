#pragma once

#include "import/checkout.hpp"
#include "import/setup.hpp"

#include <set>

namespace rigup::importing {

/// A job, played once for each row of its matrix.
struct PlayedJob {
    enum class Builds : uint8_t { nothing, something, surely };

    std::vector<Row> rows;
    std::vector<Remark> remarks;
    /// The steps; for a job that calls another workflow, those of the job there.
    const Yaml* steps = nullptr;
    /// The lines of those whose condition is not always false.
    std::set<int> played;
    Builds builds = Builds::nothing;
    Value outputs;
};

class Workflow {
public:
    /// Inputs that `given` lacks take their defaults. `depth` counts the workflows that call this one.
    Workflow(Checkout& checkout, const Document& document, const Value& given, int depth = 0);

    PlayedJob play(const Yaml& job);
    /// The one job that builds. Fails, listing them, when that is not clear.
    const Yaml& building_job();

    const Value& inputs() const { return inputs_; }

private:
    struct MatrixRow {
        Value values;
        std::vector<std::pair<std::string, std::string>> variant;
    };

    Value contexts_for(const Yaml& job);
    void play_row(const Yaml& job, Value contexts, const MatrixRow& row, PlayedJob& result);
    void play_call(const Yaml& job, const Value& contexts, const MatrixRow& row, PlayedJob& result);

    // In job_matrix.cpp.
    std::vector<MatrixRow> rows_of(const Yaml& job, const Value& contexts) const;

    Checkout& checkout_;
    const Document& document_;
    int depth_;
    Value inputs_;
    /// Null while a job is being played.
    std::map<std::string, Value> outputs_;
};

/// What an unknown value's source starts with when --input could supply it.
inline constexpr std::string_view required_input = "the required input ";
inline constexpr size_t most_rows = 256;

} // namespace rigup::importing
