#include "sources/distro/resolve.hpp"

#include "sources/distro/catalogue.hpp"
#include "sources/distro/spec.hpp"

#include <ranges>
#include <set>
#include <unordered_set>

namespace rigup::distro {
namespace {

using Choice = std::unordered_set<const Record*>;

/// libsolv gets the plain rules. Conditional ones are checked against each solution, and count from the next round.
class Resolution {
public:
    explicit Resolution(const Request& request) : request_(request), catalogue_(request) {
        for (const auto& artifact : request.pinned) {
            pinned_.insert(artifact->sha256);
        }
    }

    Solution run() {
        for (const auto& wanted : request_.specs) {
            for (auto& candidates : catalogue_.requested_by(wanted)) {
                goals_.push_back({std::move(candidates), wanted.reason});
            }
        }
        reach_all();
        if (request_.format == PackageFormat::deb) {
            walk_as_apt();
        }
        for (;;) {
            if (const Choice choice = solve(); !activate_conditions(choice)) {
                return solution_of(preferred_.empty() ? choice : without_orphans(choice));
            }
        }
    }

private:
    struct Goal {
        Records candidates;
        Written reason;
    };

    void reach(const Records& records) {
        for (const Record* record : records) {
            if (positions_.emplace(record, reached_.size()).second) {
                reached_.push_back(record);
            }
        }
    }

    void reach_providers(const Relation& relation) {
        const bool is_new = names_.insert(relation.name).second;
        for (const Record* record :
             is_new&& relation.name.starts_with('/') ? catalogue_.providers(relation.name) : Records()) {
            owned_files_.emplace(record, relation.name);
        }
        if (is_new) {
            reach(catalogue_.providers(relation.name));
        }
    }

    void reach_all() {
        for (const auto& goal : goals_) {
            reach(goal.candidates);
        }
        // An upgrade of one installed package may force that of another.
        for (size_t i = 0; request_.installed != nullptr && i < request_.installed->size(); ++i) {
            reach_providers({(*request_.installed)[i].artifact.name});
        }
        for (size_t done = 0; done < reached_.size();) {
            for (const auto& dependency : reached_[done++]->depends) {
                std::ranges::for_each(dependency.any_of, std::bind_front(&Resolution::reach_providers, this));
            }
        }
    }

    /// Why the record may not be taken, or null.
    const Written* objection_to(const Record& record) const {
        const Artifact& artifact = record.artifact;
        if (catalogue_.is_installed(record)) {
            return nullptr;
        }
        for (const auto& [pattern, reason] : request_.unwanted) {
            const auto names_it = [&](const Goal& goal) { return std::ranges::contains(goal.candidates, &record); };
            if (glob_matches(pattern, artifact.name) && std::ranges::none_of(goals_, names_it)) {
                return &reason;
            }
        }
        for (const auto& [spec, reason] : request_.constraints) {
            if (const auto [name, version] = cut(spec, "=");
                name == artifact.name && !version_fits(version, artifact.version)) {
                return &reason;
            }
        }
        return nullptr;
    }

    /// In a prefix: what the package's own repository lacks, or has only as a driver.
    bool is_left_to_machine(const Record& record, const Dependency& dependency) {
        const auto repository_of = [](const Record& one) {
            return cut(one.artifact.location.source, "-security").first;
        };
        const auto is_out_of_reach = [&](const Record* other) {
            const auto names_it = [&](const Wanted& unwanted) {
                return glob_matches(unwanted.spec, other->artifact.name);
            };
            return repository_of(*other) != repository_of(record) || std::ranges::any_of(request_.unwanted, names_it);
        };
        const auto is_absent = [&](const Relation& relation) {
            return std::ranges::all_of(catalogue_.providers(relation.name), is_out_of_reach);
        };
        const auto is_unmet = [&](const Relation& relation) {
            return std::ranges::all_of(catalogue_.matching(relation), is_out_of_reach);
        };
        return request_.installed == nullptr && std::ranges::any_of(dependency.any_of, is_absent) &&
               std::ranges::all_of(dependency.any_of, is_unmet);
    }

    bool is_pinned(const Record& record) const { return pinned_.contains(record.artifact.sha256); }

    /// The first in `choice` that meets one of the relations, or null.
    const Record* met_by(std::span<const Relation> relations, const Choice& choice) {
        for (const auto& relation : relations) {
            for (const Record* record : catalogue_.matching(relation)) {
                if (choice.contains(record)) {
                    return record;
                }
            }
        }
        return nullptr;
    }

    /// libsolv gives alternatives no order, and apt takes the first. So what apt would take is asked for too.
    void walk_as_apt() {
        Choice taken;
        std::ranges::copy_if(reached_, std::inserter(taken, taken.end()),
                             [&](const Record* record) { return catalogue_.is_installed(*record); });
        const auto take_first = [&](Records candidates) {
            std::erase_if(candidates, [&](const Record* record) { return objection_to(*record) != nullptr; });
            std::ranges::stable_partition(candidates, [&](const Record* record) { return is_pinned(*record); });
            const bool is_new = !candidates.empty() && taken.insert(candidates.front()).second;
            if (is_new) {
                preferred_.push_back(candidates.front());
            }
            return is_new;
        };
        for (const auto& goal : goals_) {
            take_first(goal.candidates);
        }
        // Depth first: each is a package and the number of its next dependency.
        std::vector<std::pair<const Record*, size_t>> open;
        for (const Record* record : preferred_ | std::views::reverse) {
            open.emplace_back(record, 0);
        }
        while (!open.empty()) {
            auto& [record, next] = open.back();
            if (next == record->depends.size()) {
                open.pop_back();
                continue;
            }
            const Dependency& dependency = record->depends[next++];
            Records candidates;
            for (const auto& relation : dependency.any_of) {
                candidates.append_range(catalogue_.matching(relation));
            }
            if (met_by(dependency.any_of, taken) == nullptr && !is_left_to_machine(*record, dependency) &&
                take_first(candidates)) {
                open.emplace_back(preferred_.back(), 0);
            }
        }
    }

    /// Where a conflict led the solver another way than apt's, some of apt's choices serve nothing.
    Choice without_orphans(const Choice& choice) {
        Choice needed;
        Records open;
        const auto need = [&](const Record* record) {
            if (choice.contains(record) && needed.insert(record).second) {
                open.push_back(record);
            }
        };
        for (const auto& goal : goals_) {
            std::ranges::for_each(goal.candidates, need);
        }
        for (const Record* record : reached_) {
            if (catalogue_.is_installed(*record)) {
                std::ranges::for_each(catalogue_.providers(record->artifact.name), need);
            }
        }
        while (!open.empty()) {
            const Record* record = open.back();
            open.pop_back();
            for (const auto& dependency : record->depends) {
                need(met_by(dependency.any_of, choice));
            }
        }
        return needed;
    }

    static std::vector<Solver::Relation> relations_in(Solver& solver, std::span<const Relation> relations) {
        std::vector<Solver::Relation> result;
        for (const auto& [name, comparison, version] : relations) {
            result.push_back(solver.relation(name, comparison, version));
        }
        return result;
    }

    static Solver::Relation any_of(Solver& solver, const Dependency& dependency) {
        return std::ranges::fold_right_last(relations_in(solver, dependency.any_of),
                                            std::bind_front(&Solver::either, &solver))
            .value_or(0);
    }

    void add_record(Solver& solver, const Record& record, std::vector<Solver::Relation> provides) {
        Solver::SystemCandidate candidate{.name = record.artifact.name,
                                          .version = record.artifact.version,
                                          .priority = catalogue_.priority_of(record),
                                          .provides = std::move(provides),
                                          .conflicts = relations_in(solver, record.conflicts),
                                          .obsoletes = relations_in(solver, record.obsoletes)};
        candidate.provides.append_range(relations_in(solver, record.provides));
        for (auto [file, end] = owned_files_.equal_range(&record); file != end; ++file) {
            candidate.provides.push_back(solver.relation(file->second, Relation::any, ""));
        }
        for (const auto& dependency : record.depends) {
            if ((!dependency.when.empty() && !active_.contains(&dependency)) ||
                is_left_to_machine(record, dependency)) {
                continue;
            }
            if (dependency.any_of.empty()) {
                candidate.conflicts.append_range(relations_in(solver, dependency.when | std::views::take(1)));
            } else if (!dependency.when.empty() && !candidate.priority) {
                // libsolv overlooks what an installed package lacks.
                solver.install(any_of(solver, dependency),
                               {dependency.any_of.front().name, record.artifact.name + " needs"});
            } else {
                candidate.depends.push_back(any_of(solver, dependency));
            }
        }
        solver.add(candidate);
    }

    Choice solve() {
        Solver solver(catalogue_.dialect());
        std::unordered_map<const Record*, std::vector<Solver::Relation>> goals_met;
        for (size_t i = 0; i < goals_.size(); ++i) {
            const Solver::Relation goal = solver.relation(fmt::format("request {}", i), Relation::any, "");
            solver.install(goal, goals_[i].reason);
            for (const Record* record : goals_[i].candidates) {
                goals_met[record].push_back(goal);
                if (catalogue_.is_installed(*record)) {
                    solver.update(positions_.at(record));
                }
            }
        }
        for (const Record* record : preferred_) {
            solver.install_if_possible(positions_.at(record));
        }

        for (const Record* record : reached_) {
            add_record(solver, *record, goals_met[record]);
            if (const Written* objection = objection_to(*record)) {
                solver.forbid(positions_.at(record), *objection);
            } else if (is_pinned(*record)) {
                solver.prefer(positions_.at(record));
            }
        }
        Choice choice;
        for (const size_t package : solver.solve()) {
            choice.insert(reached_[package]);
        }
        return choice;
    }

    /// False when the choice breaks no conditional rule that is new.
    bool activate_conditions(const Choice& choice) {
        bool has_new = false;
        for (const Record* record : choice) {
            for (const auto& dependency : record->depends) {
                const auto is_there = [&](const Relation& relation) {
                    return met_by({&relation, 1}, choice) != nullptr;
                };
                const auto is_new = [&](const Relation& relation) {
                    return !catalogue_.is_installed(*met_by({&relation, 1}, choice));
                };
                if (!dependency.when.empty() && std::ranges::all_of(dependency.when, is_there) &&
                    met_by(dependency.any_of, choice) == nullptr &&
                    (!catalogue_.is_installed(*record) || std::ranges::any_of(dependency.when, is_new))) {
                    has_new |= active_.insert(&dependency).second;
                }
            }
        }
        return has_new;
    }

    Solution solution_of(const Choice& choice) {
        Solution solution;
        std::set<std::string> names;
        for (const Record* record : choice) {
            names.insert(record->artifact.name);
            if (catalogue_.is_installed(*record)) {
                continue;
            }
            Artifact artifact = record->artifact;
            for (const auto& dependency : record->depends) {
                if (const Record* needed = met_by(dependency.any_of, choice);
                    needed != nullptr && needed != record && !catalogue_.is_installed(*needed)) {
                    artifact.depends.push_back(needed->artifact.name);
                }
            }
            sort_unique(artifact.depends);
            for (const Record* twin : catalogue_.providers(artifact.name)) {
                if (twin->artifact.sha256 == artifact.sha256 && twin->artifact.location != artifact.location) {
                    artifact.mirrors.push_back(twin->artifact.location.text());
                }
            }
            solution.packages.push_back(std::make_shared<const Artifact>(std::move(artifact)));
        }
        std::ranges::sort(solution.packages, {}, &Artifact::name);
        for (const Record* record : reached_) {
            if (catalogue_.is_installed(*record) && !names.contains(record->artifact.name)) {
                solution.removed.push_back(record->artifact.name);
            }
        }
        sort_unique(solution.removed);
        for (const auto& [candidates, reason] : goals_) {
            if (const auto met =
                    std::ranges::find_if(candidates, [&](const Record* record) { return choice.contains(record); });
                met != candidates.end()) {
                solution.requested.emplace((*met)->artifact.name, reason.key);
            }
        }
        return solution;
    }

    const Request& request_;
    Catalogue catalogue_;
    std::set<std::string_view> pinned_;
    std::vector<Goal> goals_;
    Records reached_;
    std::unordered_map<const Record*, size_t> positions_;
    std::unordered_set<std::string> names_;
    /// The files that others ask for.
    std::unordered_multimap<const Record*, std::string> owned_files_;
    /// What apt would take.
    Records preferred_;
    std::unordered_set<const Dependency*> active_;
};

} // namespace

Solution resolve(const Request& request) {
    return Resolution(request).run();
}

} // namespace rigup::distro
