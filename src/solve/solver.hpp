#pragma once

#include "base/request.hpp"
#include "base/stream.hpp"

#include <span>

struct s_Pool;
struct s_Repo;
struct s_Repodata;
struct s_Solver;

namespace rigup {

/// No set of packages meets the request.
struct Conflict : Error {
    explicit Conflict(Error explanation) : Error(std::move(explanation)) {}
};

/// One libsolv pool, for one solve. Packages are numbered from 0 in the order they are added.
class Solver : Immovable {
public:
    /// How versions are ordered and relations are spelt.
    enum class Dialect : uint8_t { conda };
    /// A relation, as `relation` returns it.
    using Relation = int;

    struct Candidate {
        const std::string& name;
        const std::string& version;
        const std::string& build;
        uint64_t build_number = 0;
        /// In seconds.
        uint64_t timestamp = 0;
        /// Each feature makes a package less preferred.
        const Strings& track_features;
        std::span<const Relation> depends;
        std::span<const Relation> constrains;
    };

    explicit Solver(Dialect dialect);
    ~Solver();

    Relation relation(const std::string& text);
    size_t add(const Candidate& candidate);

    void install(Relation relation, const Written& reason);
    void forbid(size_t package, const Written& reason);
    /// Takes this package over others of its name where it fits.
    void prefer(size_t package);
    /// Takes it only where no other fits.
    void avoid(size_t package);

    /// The chosen packages. A Conflict is explained in the terms of the reasons.
    std::vector<size_t> solve();

private:
    void add_job(int how, int what, const Written& reason);
    Error explain(s_Solver* solver) const;

    s_Pool* pool_;
    s_Repo* repo_;
    s_Repodata* data_;
    /// Pairs of libsolv's `how` and `what`, and each pair's reason.
    std::vector<int> jobs_;
    std::vector<Written> reasons_;
};

} // namespace rigup
