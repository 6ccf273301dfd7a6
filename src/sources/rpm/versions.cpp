#include "sources/rpm/relations.hpp"

namespace rigup::rpm {
namespace {

using distro::Relation;

std::string_view take_while(std::string_view& text, bool (*accepts)(char)) {
    const std::string_view run(text.begin(), std::ranges::find_if_not(text, accepts));
    text.remove_prefix(run.size());
    return run;
}

/// What a version goes on with, in ascending order.
enum class Piece : uint8_t { tilde, end, caret, letters, digits };

/// Compares as the pieces do: numbers by their length first, and words as text.
std::tuple<Piece, size_t, std::string_view> take_piece(std::string_view& text) {
    take_while(text, [](char c) { return !is_digit(c) && !is_letter(c) && c != '~' && c != '^'; });
    if (text.empty()) {
        return {Piece::end, 0, ""};
    }
    if (is_letter(text.front())) {
        return {Piece::letters, 0, take_while(text, is_letter)};
    }
    if (is_digit(text.front())) {
        take_while(text, [](char c) { return c == '0'; });
        const auto digits = take_while(text, is_digit);
        return {Piece::digits, digits.size(), digits};
    }
    const Piece mark = text.front() == '~' ? Piece::tilde : Piece::caret;
    text.remove_prefix(1);
    return {mark, 0, ""};
}

std::weak_ordering compare_parts(std::string_view left, std::string_view right) {
    while (!left.empty() || !right.empty()) {
        if (const auto order = take_piece(left) <=> take_piece(right); std::is_neq(order)) {
            return order;
        }
    }
    return std::weak_ordering::equivalent;
}

std::array<std::string_view, 3> parts_of(std::string_view whole) {
    const auto [epoch, rest] = whole.contains(':') ? cut(whole, ":") : std::pair(std::string_view("0"), whole);
    const auto [version, release] = cut(rest, "-");
    return {epoch, version, release};
}

bool overlaps(const Relation& offered, const Relation& wanted) {
    if (offered.name != wanted.name) {
        return false;
    }
    if (offered.comparison == Relation::any || wanted.comparison == Relation::any) {
        return true;
    }
    const auto order = compare_versions(offered.version, wanted.version);
    if (std::is_eq(order)) {
        return (offered.comparison & wanted.comparison) != 0;
    }
    const Relation& lower = std::is_lt(order) ? offered : wanted;
    const Relation& higher = std::is_lt(order) ? wanted : offered;
    return (lower.comparison & Relation::greater) != 0 || (higher.comparison & Relation::less) != 0;
}

} // namespace

std::string whole_version(std::string_view epoch, std::string_view version, std::string_view release) {
    return fmt::format("{}{}{}{}", trim(epoch, "0").empty() ? "" : fmt::format("{}:", epoch), version,
                       release.empty() ? "" : "-", release);
}

std::weak_ordering compare_versions(std::string_view left, std::string_view right) {
    const auto ours = parts_of(left);
    const auto theirs = parts_of(right);
    const size_t count = ours.back().empty() || theirs.back().empty() ? 2 : 3;
    return std::lexicographical_compare_three_way(ours.begin(), ours.begin() + count, theirs.begin(),
                                                  theirs.begin() + count, compare_parts);
}

bool satisfies(const distro::Record& package, const Relation& wanted) {
    return overlaps({package.artifact.name, Relation::equal, package.artifact.version}, wanted) ||
           std::ranges::any_of(package.provides, [&](const auto& offered) { return overlaps(offered, wanted); }) ||
           std::ranges::contains(package.files, wanted.name);
}

} // namespace rigup::rpm
