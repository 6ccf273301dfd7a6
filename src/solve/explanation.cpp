#include "solve/libsolv.hpp"
#include "solve/solver.hpp"

namespace rigup {
namespace {

constexpr size_t most_findings = 10;

/// What the builds of one package ask of another package.
struct Finding {
    std::string package;
    std::string needed;
    SolverRuleinfo rule;
    Strings versions;
    Strings relations;

    std::string sentence(Pool* pool) const {
        std::string text = fmt::format("{} {} {} {}", package, join_some(versions, 3),
                                       rule == SOLVER_RULE_PKG_CONSTRAINS  ? "works only with"
                                       : rule == SOLVER_RULE_PKG_CONFLICTS ? "conflicts with"
                                                                           : "needs",
                                       replace_all(join_some(relations, 3), ", ", " or "));
        const Id provider = *pool_whatprovides_ptr(pool, pool_str2id(pool, needed.c_str(), 0));
        if (needed.starts_with("__") && provider != 0) {
            return fmt::format("{}, and the recipe's target has {} {}", text, needed.substr(2),
                               pool_id2str(pool, pool_id2solvable(pool, provider)->evr));
        }
        if (rule == SOLVER_RULE_PKG_NOTHING_PROVIDES_DEP) {
            text += needed.starts_with("__")           ? ", which the recipe's target lacks"
                    : pool->disttype == DISTTYPE_CONDA ? ", which no channel has"
                                                       : ", which no repository has";
        }
        return text;
    }
};

void add_once(Strings& list, const std::string& text) {
    if (!std::ranges::contains(list, text)) {
        list.push_back(text);
    }
}

void note_finding(std::vector<Finding>& findings, Pool* pool, SolverRuleinfo rule, Id package, Id relation) {
    const Solvable* solvable = pool_id2solvable(pool, package);
    const std::string name = pool_id2str(pool, solvable->name);
    const std::string text = pool_dep2str(pool, relation);
    const std::string needed(cut(text, " ").first);
    auto found = std::ranges::find_if(findings, [&](const Finding& other) {
        return other.package == name && other.needed == needed && other.rule == rule;
    });
    if (found == findings.end()) {
        found = findings.insert(found, {name, needed, rule});
    }
    add_once(found->versions, pool_id2str(pool, solvable->evr));
    add_once(found->relations, text);
}

} // namespace

Error Solver::explain(s_Solver* solver) const {
    Strings culprits;
    std::vector<Finding> findings;
    IdQueue rules;
    solver_findallproblemrules(solver, 1, rules.get());
    for (const Id rule : rules.ids()) {
        Id package = 0;
        Id other = 0;
        Id relation = 0;
        const SolverRuleinfo type = solver_ruleinfo(solver, rule, &package, &other, &relation);
        if (solver_ruleclass(solver, rule) == SOLVER_RULE_JOB) {
            if (const Written& reason = reasons_.at(solver_rule2jobidx(solver, rule) / 2)) {
                add_once(culprits, reason.describe());
            }
        } else if (type == SOLVER_RULE_PKG_REQUIRES || type == SOLVER_RULE_PKG_NOTHING_PROVIDES_DEP ||
                   type == SOLVER_RULE_PKG_CONSTRAINS || type == SOLVER_RULE_PKG_CONFLICTS) {
            note_finding(findings, pool_, type, package, relation);
        }
    }
    Error error = culprits.size() == 1 ? Error("{} can't be installed", culprits.front())
                                       : Error("{} can't be installed together", join(culprits, " and "));
    for (const auto& finding : std::span(findings).first(std::min(findings.size(), most_findings))) {
        error = std::move(error).because(finding.sentence(pool_));
    }
    const bool is_about_glibc = std::ranges::contains(findings, "__glibc", &Finding::needed);
    const bool is_about_cuda = std::ranges::contains(findings, "__cuda", &Finding::needed);
    return std::move(error).with_hint(
        is_about_glibc  ? "raise the recipe's `glibc`, or ask for an older version"
        : is_about_cuda ? "set the recipe's `cuda` to a version that fits"
        : pool_->disttype == DISTTYPE_CONDA
            ? "loosen or change one of these versions"
            : "add the repository that has what is missing, or change the packages or the base");
}

} // namespace rigup
