#include "import/outline.hpp"

#include "import/partial.hpp"
#include "recipe/expression.hpp"

#include <set>

namespace rigup::importing {
namespace {

using RowSet = std::vector<size_t>;

/// Rows that one way of writing a value serves.
struct Group {
    Outline::Entry entry;
    RowSet rows;
    /// The rows that it must not reach.
    RowSet others;
};

class Outliner {
public:
    explicit Outliner(const std::vector<Row>& rows) : rows_(rows) {
        for (const auto& row : rows) {
            StringMap& variant = variants_.emplace_back(StringMap{{"platform", std::string(row.platform.name)}});
            for (const auto& [key, value] : row.variant) {
                variant[key] = value;
                if (!std::ranges::contains(keys_, key)) {
                    keys_.push_back(key);
                }
            }
        }
        for (const auto& key : Strings(keys_)) {
            classify(key);
        }
    }

    Outline outline() && {
        for (const auto& name : fact_names()) {
            add_groups(name);
        }
        drop_idle_keys();
        Outline result;
        std::map<std::pair<RowSet, RowSet>, std::vector<Outline::Condition>> conditions;
        std::map<Outline::Condition, size_t> places;
        for (const auto& group : groups_) {
            const auto [known, is_new] = conditions.try_emplace({group.rows, group.others});
            if (is_new) {
                known->second = conditions_for(group);
            }
            for (const auto& condition : known->second) {
                if (!condition.empty() && places.try_emplace(condition, result.when.size()).second) {
                    result.when.push_back({condition, {}});
                }
                auto& entries = condition.empty() ? result.common : result.when[places.at(condition)].second;
                // Two ways of writing a value may both serve these rows.
                if (entries.empty() || entries.back().name != group.entry.name) {
                    entries.push_back(group.entry);
                }
            }
        }
        std::erase_if(keys_, [&](auto& key) { return !quoted_.contains(key) && !std::ranges::contains(tested_, key); });
        outline_matrix(result, keys_, variants_);
        return result;
    }

private:
    /// `when` reads some characters as a range and ignores letter case, and a recipe may not hold every value. A key
    /// with such values gets a companion that numbers them.
    void classify(const std::string& key) {
        Strings values;
        std::set<std::string> folded;
        for (const auto& variant : variants_) {
            if (const std::string value = value_of(variant, key); !std::ranges::contains(values, value)) {
                values.push_back(value);
                folded.insert(lowercase(value));
            }
        }
        const std::string all = join(values, " ");
        const bool is_quotable = is_known(all) && !has_credentials(all) && !all.contains("${{") && !all.contains('\n');
        if (is_quotable && values.size() > 1 && key != "platform") {
            quotable_.push_back(key);
        }
        if (is_quotable && folded.size() == values.size() && all.find_first_of("<>=!~*") == std::string::npos) {
            tested_.push_back(key);
            return;
        }
        for (auto& variant : variants_) {
            variant[key + "-id"] =
                std::to_string(std::ranges::find(values, value_of(variant, key)) - values.begin() + 1);
        }
        keys_.push_back(key + "-id");
        tested_.push_back(key + "-id");
    }

    /// Whether a recipe ignores the key for this row, so that any value will do.
    bool is_moot(const std::string& key, const Row& row) const {
        const std::string section(cut(key, ".").first);
        if (said_for_all_.contains(section + ".version")) {
            return !row.setup.has(section + ".version");
        }
        return !row.platform.is_linux() && is_among(section, "base apt dnf host gcc");
    }

    std::vector<Setup::Name> fact_names() const {
        std::map<Setup::Name, size_t> orders;
        for (const auto& row : rows_) {
            for (const auto& [name, fact] : row.setup.facts()) {
                orders.try_emplace(name, fact.order);
            }
        }
        std::vector<Setup::Name> names;
        names.reserve(orders.size());
        for (const auto& [name, order] : orders) {
            names.push_back(name);
        }
        std::ranges::stable_sort(names, {}, [&](const Setup::Name& name) {
            return std::pair(!name.first.ends_with(".version"), orders.at(name));
        });
        return names;
    }

    /// `value` with the row's values of `keys` as expressions, where they are no part of a longer number or word.
    std::string with_expressions(std::string_view value, size_t row, const Strings& keys) const {
        const auto joins = [](char a, char b) {
            return (is_digit(a) && is_digit(b)) || (is_letter(a) && is_letter(b));
        };
        std::string result;
        for (size_t at = 0; at < value.size();) {
            const std::string* best = nullptr;
            size_t size = 0;
            for (const auto& key : keys) {
                const std::string text = value_of(variants_[row], key);
                const size_t end = at + text.size();
                if (text.size() > size && value.substr(at).starts_with(text) &&
                    (at == 0 || !joins(value[at - 1], value[at])) &&
                    (end == value.size() || !joins(value[end - 1], value[end]))) {
                    best = &key;
                    size = text.size();
                }
            }
            result += best != nullptr ? "${{ matrix." + *best + " }}" : std::string(1, value[at]);
            at += std::max<size_t>(size, 1);
        }
        return result;
    }

    bool serves(const std::string& written, const Setup::Name& name, size_t row) const {
        const std::string value = expand_expressions(written, [&](std::string_view inside) {
            return consume(inside, "matrix.") ? std::optional(value_of(variants_[row], inside)) : std::nullopt;
        });
        const auto found = rows_[row].setup.facts().find(name);
        if (found != rows_[row].setup.facts().end()) {
            return found->second.value == value;
        }
        return is_among(name.first, "cuda.version rocm.version") && (value.empty() || is_among(value, "none cpu"));
    }

    void add_groups(const Setup::Name& name) {
        RowSet relevant;
        RowSet left;
        for (size_t row = 0; row < rows_.size(); ++row) {
            if (!is_moot(name.first, rows_[row])) {
                relevant.push_back(row);
                if (rows_[row].setup.facts().contains(name)) {
                    left.push_back(row);
                }
            }
        }
        const size_t first_group = groups_.size();
        const bool is_everywhere = left == relevant;
        while (!left.empty()) {
            const Setup::Fact& fact = rows_[left.front()].setup.facts().at(name);
            Strings ways{fact.value};
            for (const auto& key : quotable_) {
                ways.push_back(with_expressions(fact.value, left.front(), {key}));
            }
            ways.push_back(with_expressions(fact.value, left.front(), quotable_));
            Group best;
            for (const auto& way : ways) {
                if (best.rows.size() == relevant.size() || (&way != ways.data() && way == fact.value)) {
                    continue;
                }
                Group group{{name, way, fact.origin}};
                for (const size_t row : relevant) {
                    (serves(way, name, row) ? group.rows : group.others).push_back(row);
                }
                if (group.rows.size() > best.rows.size()) {
                    best = std::move(group);
                }
            }
            std::erase_if(left, [&](size_t row) { return std::ranges::binary_search(best.rows, row); });
            for (const auto& key : quotable_) {
                if (best.entry.value.contains("${{ matrix." + key + " }}")) {
                    quoted_.insert(key);
                }
            }
            if (best.others.empty()) {
                said_for_all_.insert(name.first);
            }
            groups_.push_back(std::move(best));
        }
        // A single value can be said for all, and then be overridden.
        if (is_everywhere && name.second.empty() && first_group < groups_.size()) {
            std::ranges::max_element(std::span(groups_).subspan(first_group), {}, [](const Group& group) {
                return group.rows.size();
            })->others.clear();
        }
    }

    bool tells_groups_apart(const Strings& keys) const {
        std::map<Strings, size_t> numbers;
        std::vector<size_t> classes;
        for (const auto& variant : variants_) {
            Strings values;
            for (const auto& key : keys) {
                values.push_back(value_of(variant, key));
            }
            classes.push_back(numbers.try_emplace(values, numbers.size()).first->second);
        }
        return std::ranges::all_of(groups_, [&](const Group& group) {
            std::vector<bool> is_inside(numbers.size());
            for (const size_t row : group.rows) {
                is_inside[classes[row]] = true;
            }
            return std::ranges::none_of(group.others,
                                        [&](size_t row) { return static_cast<bool>(is_inside[classes[row]]); });
        });
    }

    void drop_idle_keys() {
        for (const auto& key : Strings(tested_.rbegin(), tested_.rend())) {
            Strings fewer = tested_;
            std::erase(fewer, key);
            if (key != "platform" && !quoted_.contains(key) && tells_groups_apart(fewer)) {
                tested_ = std::move(fewer);
            }
        }
    }

    bool meets(const Outline::Condition& condition, size_t row) const {
        return std::ranges::all_of(condition, [&](const auto& test) {
            return std::ranges::contains(test.second, value_of(variants_[row], test.first));
        });
    }

    /// Starts from one row's values, then drops keys and adds values for as long as no other row slips in.
    std::vector<Outline::Condition> conditions_for(const Group& group) const {
        const auto is_safe = [&](const Outline::Condition& condition) {
            return std::ranges::none_of(group.others, [&](size_t row) { return meets(condition, row); });
        };
        std::vector<Outline::Condition> conditions;
        for (RowSet left = group.rows; !left.empty();) {
            Outline::Condition condition;
            for (const auto& key : tested_) {
                condition[key] = {value_of(variants_[left.front()], key)};
            }
            for (const auto& key : Strings(tested_.rbegin(), tested_.rend())) {
                auto test = condition.extract(key);
                if (!is_safe(condition)) {
                    condition.insert(std::move(test));
                }
            }
            for (const size_t row : left) {
                Outline::Condition wider = condition;
                for (auto& [key, values] : wider) {
                    if (const std::string value = value_of(variants_[row], key);
                        !std::ranges::contains(values, value)) {
                        values.push_back(value);
                    }
                }
                if (wider != condition && is_safe(wider)) {
                    condition = std::move(wider);
                }
            }
            std::erase_if(left, [&](size_t row) { return meets(condition, row); });
            std::erase_if(conditions, [&](const Outline::Condition& earlier) {
                return std::ranges::all_of(group.rows,
                                           [&](size_t row) { return !meets(earlier, row) || meets(condition, row); });
            });
            conditions.push_back(std::move(condition));
        }
        return conditions;
    }

    const std::vector<Row>& rows_;
    std::vector<StringMap> variants_;
    Strings keys_{"platform"};
    /// The keys that a value may refer to, those that one does, and those that a condition may test.
    Strings quotable_;
    std::set<std::string> quoted_;
    Strings tested_;
    std::vector<Group> groups_;
    std::set<std::string> said_for_all_;
};

} // namespace

Outline outline_of(const std::vector<Row>& rows) {
    return Outliner(rows).outline();
}

} // namespace rigup::importing
