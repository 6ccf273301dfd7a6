#pragma once

#include "solve/solver.hpp"
#include "sources/distro/resolve.hpp"

#include <unordered_map>

namespace rigup::distro {

using Records = std::vector<const Record*>;

/// The installed packages and the repositories as one, read a name at a time.
class Catalogue : Immovable {
public:
    explicit Catalogue(const Request& request);

    /// All that have the name or provide it, in the order in which apt would try them.
    const Records& providers(const std::string& name);
    /// Those of them that have a fitting version.
    Records matching(const Relation& relation);
    /// The candidates for each package that a request names: a pattern may name several. Fails when there is none.
    std::vector<Records> requested_by(const Wanted& wanted);

    /// Nothing for an installed package.
    std::optional<int> priority_of(const Record& record) const;
    bool is_installed(const Record& record) const { return !priority_of(record); }
    Solver::Dialect dialect() const;

private:
    bool holds(const std::string& version, const Relation& relation) const;
    bool satisfies(const Record& record, const Relation& relation) const;
    Records candidates_for(const Relation& reading);
    Strings names() const;
    Error no_match(const Wanted& wanted);

    const Request& request_;
    /// Only compares versions.
    Solver versions_;
    std::unordered_multimap<std::string_view, const Record*> installed_;
    std::unordered_map<std::string, Records> providers_;
    std::unordered_map<const Record*, int> priorities_;
};

} // namespace rigup::distro
