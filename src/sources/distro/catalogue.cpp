#include "sources/distro/catalogue.hpp"

#include "sources/distro/spec.hpp"

namespace rigup::distro {

Catalogue::Catalogue(const Request& request) : request_(request), versions_(dialect()) {
    for (const Record& record :
         request.installed != nullptr ? std::span(*request.installed) : std::span<const Record>()) {
        installed_.emplace(record.artifact.name, &record);
        for (const auto& provided : record.provides) {
            installed_.emplace(provided.name, &record);
        }
        for (const auto& file : record.files) {
            installed_.emplace(file, &record);
        }
    }
}

Solver::Dialect Catalogue::dialect() const {
    return request_.format == PackageFormat::deb ? Solver::Dialect::deb : Solver::Dialect::rpm;
}

std::optional<int> Catalogue::priority_of(const Record& record) const {
    const auto found = priorities_.find(&record);
    return found == priorities_.end() ? std::nullopt : std::optional(found->second);
}

const Records& Catalogue::providers(const std::string& name) {
    const auto [slot, is_new] = providers_.try_emplace(name);
    Records& records = slot->second;
    if (!is_new) {
        return records;
    }
    const auto add = [&](const Record* record) {
        if (!std::ranges::contains(records, record)) {
            records.push_back(record);
        }
    };
    for (auto [found, end] = installed_.equal_range(name); found != end; ++found) {
        add(found->second);
    }
    for (const auto& [index, priority] : request_.shelves) {
        for (const Record* record : index->providers(name)) {
            priorities_.emplace(record, priority);
            add(record);
        }
    }
    const auto rank = [&](const Record* record) {
        const std::string_view own_name = record->artifact.name;
        return std::tuple(own_name != name, -priority_of(*record).value_or(Repository().priority), -record->importance,
                          own_name);
    };
    std::ranges::stable_sort(records, [&](const Record* a, const Record* b) {
        return rank(a) != rank(b) ? rank(a) < rank(b)
                                  : versions_.compare_versions(a->artifact.version, b->artifact.version) > 0;
    });
    return records;
}

bool Catalogue::holds(const std::string& version, const Relation& relation) const {
    if (relation.comparison == Relation::any) {
        return true;
    }
    const int order = versions_.compare_versions(version, relation.version);
    return (relation.comparison & (order < 0 ? Relation::less : order > 0 ? Relation::greater : Relation::equal)) != 0;
}

bool Catalogue::satisfies(const Record& record, const Relation& relation) const {
    if (relation.comparison == Relation::any ||
        (record.artifact.name == relation.name && holds(record.artifact.version, relation))) {
        return true;
    }
    // To rpm, what is provided with no version has every version.
    return std::ranges::any_of(record.provides, [&](const Relation& provided) {
        return provided.name == relation.name &&
               (provided.comparison == Relation::equal ? holds(provided.version, relation)
                                                       : request_.format == PackageFormat::rpm);
    });
}

Records Catalogue::matching(const Relation& relation) {
    Records records = providers(relation.name);
    std::erase_if(records, [&](const Record* record) { return !satisfies(*record, relation); });
    return records;
}

Records Catalogue::candidates_for(const Relation& reading) {
    Records records = providers(reading.name);
    const auto is_named = [&](const Record* record) { return record->artifact.name == reading.name; };
    if (std::ranges::none_of(records, is_named)) {
        return matching(reading);
    }
    std::erase_if(records, [&](const Record* record) {
        const std::string& version = record->artifact.version;
        return !is_named(record) || !(reading.comparison == Relation::equal ? version_fits(reading.version, version)
                                                                            : holds(version, reading));
    });
    // An installed package would otherwise meet a request that a repository of higher priority is there to meet.
    const int best = records.empty() ? 0 : priority_of(*records.front()).value_or(0);
    if (best > Repository().priority) {
        const std::string& wanted = records.front()->artifact.version;
        std::erase_if(
            records, [&](const Record* record) { return is_installed(*record) && record->artifact.version != wanted; });
    }
    return records;
}

Strings Catalogue::names() const {
    Strings names;
    for (const auto& shelf : request_.shelves) {
        names.append_range(shelf.index->names());
    }
    sort_unique(names);
    return names;
}

Error Catalogue::no_match(const Wanted& wanted) {
    const Origin& origin = wanted.reason.origin;
    const std::string first(trim(cut(wanted.spec, "|").first));
    const std::string asked = first == wanted.reason.text ? "" : ", for " + wanted.reason.describe();
    const auto readings = readings_of(first, request_.format);
    for (const auto& reading : readings) {
        Strings versions;
        for (const Record* record : candidates_for({reading.name})) {
            versions.push_back(record->artifact.version);
        }
        if (!versions.empty()) {
            return origin.error("no repository has `{}`{}", first, asked)
                .with_hint(fmt::format("the versions of {} are {}", reading.name, join_some(versions, 12)));
        }
    }
    return origin.error("no repository has a package `{}`{}", readings.front().name, asked)
        .with_hint(suggestion(readings.front().name, names()));
}

std::vector<Records> Catalogue::requested_by(const Wanted& wanted) {
    std::vector<Records> first_found;
    for (const auto& alternative : split(wanted.spec, "|")) {
        std::vector<Records> found;
        for (const auto& reading :
             at_origin(wanted.reason.origin, [&] { return readings_of(alternative, request_.format); })) {
            Strings named = reading.name.contains('*') ? names() : Strings{reading.name};
            std::erase_if(named, [&](const auto& name) { return !found.empty() || !glob_matches(reading.name, name); });
            for (const auto& name : named) {
                found.push_back(candidates_for({name, reading.comparison, reading.version}));
            }
            std::erase(found, Records());
        }
        if (!found.empty() &&
            std::ranges::any_of(found.front(), [&](const Record* record) { return is_installed(*record); })) {
            return found;
        }
        if (first_found.empty()) {
            first_found = std::move(found);
        }
    }
    if (first_found.empty() && !wanted.spec.ends_with('|')) {
        throw no_match(wanted);
    }
    return first_found;
}

} // namespace rigup::distro
