#include "base/text.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace rigup {
namespace {

constexpr double largest_quantity = 1e18;

/// Takes a number and the letters after it from the start of `rest`.
std::optional<std::pair<double, std::string>> take_quantity(std::string_view& rest) {
    double number = 0;
    const auto [end, failure] = std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed);
    if (failure != std::errc() || !is_digit(rest.front())) {
        return std::nullopt;
    }
    rest = trim({end, rest.end()});
    const std::string_view unit(rest.begin(), std::ranges::find_if_not(rest, is_letter));
    rest = trim(rest.substr(unit.size()));
    return std::pair(number, lowercase(unit));
}

std::optional<uint64_t> rounded(double value) {
    return value < largest_quantity ? std::optional<uint64_t>(std::llround(value)) : std::nullopt;
}

} // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
    text = trim(text);
    const auto quantity = take_quantity(text);
    if (!quantity || !text.empty()) {
        return std::nullopt;
    }
    const auto& [number, unit] = *quantity;
    if (unit.empty() || unit == "b") {
        return rounded(number);
    }
    const size_t power = std::string_view("kmgt").find(unit.front());
    const std::string_view ending = std::string_view(unit).substr(1);
    if (power == std::string_view::npos || (!ending.empty() && ending != "b" && ending != "i" && ending != "ib")) {
        return std::nullopt;
    }
    return rounded(number * std::pow(ending == "b" ? 1000 : 1024, power + 1));
}

std::optional<uint64_t> parse_duration(std::string_view text) {
    constexpr std::array units = std::to_array<std::pair<std::string_view, double>>({{"s sec secs second seconds", 1},
                                                                                     {"m min mins minute minutes", 60},
                                                                                     {"h hr hrs hour hours", 3600},
                                                                                     {"d day days", 86400}});
    text = trim(text);
    double seconds = 0;
    do {
        const auto quantity = take_quantity(text);
        const auto* unit = std::ranges::find_if(units, [&](const auto& row) {
            return quantity && (quantity->first == 0 || std::ranges::contains(split(row.first, " "), quantity->second));
        });
        if (!quantity || unit == units.end()) {
            return std::nullopt;
        }
        seconds += quantity->first * unit->second;
    } while (!text.empty());
    return rounded(std::ceil(seconds));
}

} // namespace rigup
