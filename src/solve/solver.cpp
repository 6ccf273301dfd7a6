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

Solver::Solver(Dialect /*dialect*/)
    : pool_(pool_create()), repo_(repo_create(pool_, "candidates")), data_(repo_add_repodata(repo_, 0)) {
    pool_setdisttype(pool_, DISTTYPE_CONDA);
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

size_t Solver::add(const Candidate& candidate) {
    const Id id = repo_add_solvable(repo_);
    Solvable* solvable = pool_id2solvable(pool_, id);
    solvable->name = pool_str2id(pool_, candidate.name.c_str(), 1);
    solvable->evr = pool_str2id(pool_, candidate.version.c_str(), 1);
    solvable->arch = ARCH_NOARCH;
    solvable_add_deparray(solvable, SOLVABLE_PROVIDES, pool_rel2id(pool_, solvable->name, solvable->evr, REL_EQ, 1), 0);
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
