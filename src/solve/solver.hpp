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
    enum class Dialect : uint8_t { conda, deb, rpm };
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

    /// A deb or an rpm.
    struct SystemCandidate {
        const std::string& name;
        const std::string& version;
        /// Of its repository; nothing for an installed package.
        std::optional<int> priority;
        std::vector<Relation> depends;
        std::vector<Relation> provides;
        std::vector<Relation> conflicts;
        std::vector<Relation> obsoletes;
    };

    explicit Solver(Dialect dialect);
    ~Solver();

    Relation relation(const std::string& text);
    /// `comparison` is a union of 1 (greater), 2 (equal) and 4 (less), or 0 for any version.
    Relation relation(const std::string& name, int comparison, const std::string& version);
    Relation either(Relation first, Relation second);
    /// Negative when `a` is the older. For rpm, a missing release equals any.
    int compare_versions(const std::string& a, const std::string& b) const;
    size_t add(const Candidate& candidate);
    size_t add(const SystemCandidate& candidate);

    void install(Relation relation, const Written& reason);
    /// Unless that makes a conflict.
    void install_if_possible(size_t package);
    /// Moves an installed package to the best version that fits.
    void update(size_t package);
    void forbid(size_t package, const Written& reason);
    /// Takes this package over others of its name where it fits.
    void prefer(size_t package);
    /// Takes it only where no other fits.
    void avoid(size_t package);

    /// The chosen packages. A Conflict is explained in the terms of the reasons.
    std::vector<size_t> solve();

private:
    void add_job(int how, int what, const Written& reason);
    int add_solvable(s_Repo* repo, const std::string& name, const std::string& version);
    Error explain(s_Solver* solver) const;

    s_Pool* pool_;
    s_Repo* repo_;
    s_Repodata* data_;
    std::map<std::optional<int>, s_Repo*> repos_by_priority_;
    /// Pairs of libsolv's `how` and `what`, and each pair's reason.
    std::vector<int> jobs_;
    std::vector<Written> reasons_;
};

} // namespace rigup
