#include "solve/solver.hpp"

#include "solve/libsolv.hpp"

namespace rigup {
namespace {

/// libsolv keeps the first two for itself.
constexpr Id first_package = 2;

Id id_of(size_t package) {
    return static_cast<Id>(package) + first_package;
}

} // namespace

Solver::Solver(Dialect dialect)
    : pool_(pool_create()), repo_(repo_create(pool_, "candidates")), data_(repo_add_repodata(repo_, 0)) {
    pool_setdisttype(pool_, dialect == Dialect::conda ? DISTTYPE_CONDA
                            : dialect == Dialect::deb ? DISTTYPE_DEB
                                                      : DISTTYPE_RPM);
}

Solver::~Solver() {
    pool_free(pool_);
}

Solver::Relation Solver::relation(const std::string& text) {
    const Id id = pool_conda_matchspec(pool_, text.c_str());
    if (id == 0) {
        throw Error("`{}` is not a package specification", text);
    }
    return id;
}

Solver::Relation Solver::relation(const std::string& name, int comparison, const std::string& version) {
    static_assert(REL_GT == 1 && REL_EQ == 2 && REL_LT == 4);
    const Id id = pool_str2id(pool_, name.c_str(), 1);
    return comparison == 0 ? id : pool_rel2id(pool_, id, pool_str2id(pool_, version.c_str(), 1), comparison, 1);
}

Solver::Relation Solver::either(Relation first, Relation second) {
    return pool_rel2id(pool_, first, second, REL_OR, 1);
}

int Solver::compare_versions(const std::string& a, const std::string& b) const {
    const int order = pool_evrcmp_str(pool_, a.c_str(), b.c_str(),
                                      pool_->disttype == DISTTYPE_RPM ? EVRCMP_MATCH_RELEASE : EVRCMP_COMPARE);
    return std::abs(order) == 2 ? 0 : order;
}

int Solver::add_solvable(s_Repo* repo, const std::string& name, const std::string& version) {
    const Id id = repo_add_solvable(repo);
    Solvable* solvable = pool_id2solvable(pool_, id);
    solvable->name = pool_str2id(pool_, name.c_str(), 1);
    solvable->evr = pool_str2id(pool_, version.c_str(), 1);
    solvable->arch = pool_->disttype == DISTTYPE_DEB ? ARCH_ALL : ARCH_NOARCH;
    solvable_add_deparray(solvable, SOLVABLE_PROVIDES, pool_rel2id(pool_, solvable->name, solvable->evr, REL_EQ, 1), 0);
    return id;
}

size_t Solver::add(const SystemCandidate& candidate) {
    Repo*& repo = repos_by_priority_[candidate.priority];
    if (repo == nullptr) {
        repo = repo_create(pool_, "system");
        repo->priority = candidate.priority.value_or(0);
        if (!candidate.priority) {
            pool_set_installed(pool_, repo);
        }
    }
    const Id id = add_solvable(repo, candidate.name, candidate.version);
    for (const auto& [key, relations] :
         {std::pair(SOLVABLE_REQUIRES, &candidate.depends), std::pair(SOLVABLE_PROVIDES, &candidate.provides),
          std::pair(SOLVABLE_CONFLICTS, &candidate.conflicts), std::pair(SOLVABLE_OBSOLETES, &candidate.obsoletes)}) {
        for (const Id relation : *relations) {
            solvable_add_deparray(pool_id2solvable(pool_, id), key, relation, 0);
        }
    }
    return id - first_package;
}

size_t Solver::add(const Candidate& candidate) {
    const Id id = add_solvable(repo_, candidate.name, candidate.version);
    Solvable* solvable = pool_id2solvable(pool_, id);
    for (const Id dependency : candidate.depends) {
        solvable_add_deparray(solvable, SOLVABLE_REQUIRES, dependency, 0);
    }
    for (const Id constraint : candidate.constrains) {
        repodata_add_idarray(data_, id, SOLVABLE_CONSTRAINS, constraint);
    }
    for (const auto& feature : candidate.track_features) {
        repodata_add_poolstr_array(data_, id, SOLVABLE_TRACK_FEATURES, feature.c_str());
    }
    repodata_add_poolstr_array(data_, id, SOLVABLE_BUILDFLAVOR, candidate.build.c_str());
    repodata_set_str(data_, id, SOLVABLE_BUILDVERSION, std::to_string(candidate.build_number).c_str());
    repodata_set_num(data_, id, SOLVABLE_BUILDTIME, candidate.timestamp);
    return id - first_package;
}

void Solver::add_job(int how, int what, const Written& reason) {
    jobs_.insert(jobs_.end(), {how, what});
    reasons_.push_back(reason);
}

void Solver::install(Relation relation, const Written& reason) {
    add_job(SOLVER_INSTALL | SOLVER_SOLVABLE_PROVIDES, relation, reason);
}

void Solver::install_if_possible(size_t package) {
    add_job(SOLVER_INSTALL | SOLVER_WEAK | SOLVER_SOLVABLE, id_of(package), {});
}

void Solver::update(size_t package) {
    add_job(SOLVER_UPDATE | SOLVER_SOLVABLE, id_of(package), {});
}

void Solver::forbid(size_t package, const Written& reason) {
    add_job(SOLVER_ERASE | SOLVER_SOLVABLE, id_of(package), reason);
}

void Solver::prefer(size_t package) {
    add_job(SOLVER_FAVOR | SOLVER_SOLVABLE, id_of(package), {});
}

void Solver::avoid(size_t package) {
    add_job(SOLVER_DISFAVOR | SOLVER_SOLVABLE, id_of(package), {});
}

std::vector<size_t> Solver::solve() {
    repo_internalize(repo_);
    pool_createwhatprovides(pool_);
    IdQueue jobs;
    queue_insertn(jobs.get(), 0, static_cast<int>(jobs_.size()), jobs_.data());
    const Handle<s_Solver, solver_free> solver(solver_create(pool_));
    // A pin or a priority may ask for an older version than the base has.
    solver_set_flag(solver.get(), SOLVER_FLAG_ALLOW_DOWNGRADE, 1);
    if (solver_solve(solver.get(), jobs.get()) != 0) {
        throw Conflict(explain(solver.get()));
    }
    IdQueue decisions;
    solver_get_decisionqueue(solver.get(), decisions.get());
    std::vector<size_t> chosen;
    for (const Id id : decisions.ids()) {
        if (id >= first_package) {
            chosen.push_back(id - first_package);
        }
    }
    return chosen;
}

} // namespace rigup
