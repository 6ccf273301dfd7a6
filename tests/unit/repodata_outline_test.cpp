#include "support.hpp"

#include "sources/conda/repodata_outline.hpp"

#include <nlohmann/json.hpp>

namespace rigup::conda {
namespace {

using Json = nlohmann::json;

Json random_value(Dice& dice, int depth) {
    const auto awkward_text = [&] { return dice.text({"{", "}", "[", "]", "\"", "\\", ",", ":", "\n", "é", "a"}, 5); };
    const size_t kind = dice.below(depth > 0 ? 5 : 3);
    if (kind < 3) {
        return kind > 0 ? Json(awkward_text()) : Json::parse(dice.pick({"null", "true", "-1.5e3", "7"}));
    }
    Json value = kind == 3 ? Json::array() : Json::object();
    for (size_t left = dice.below(4); left > 0; --left) {
        Json& slot = value.is_array() ? value.emplace_back() : value[awkward_text()];
        slot = random_value(dice, depth - 1);
    }
    return value;
}

/// A document, and its records by package, section and file.
std::pair<Json, Json> random_repodata(Dice& dice) {
    Json document{{"repodata_version", 1}, {"packages", Json::object()}};
    document["info"]["base_url"] = random_value(dice, 1);
    document["removed"] = random_value(dice, 2);
    document["signatures"]["packages"]["decoy-1-0.conda"] = random_value(dice, 1);
    Json records = Json::object();
    for (size_t left = dice.below(12); left > 0; --left) {
        const std::string section = dice.pick({"packages", "packages.conda", "conda"});
        // The builds of `a` lie on both sides of those of `a-2`.
        const std::string name = dice.pick({"a", "a-2", "lib_b-dev"});
        const std::string file = fmt::format("{}-{}.0-h{}", name, dice.pick({"1", "3"}), left);
        Json record{{"name", name}, {"other", random_value(dice, 2)}};
        (section == "conda" ? document["v3"] : document)[section][file] = record;
        records[name][section][file] = record;
    }
    return {document, records};
}

TEST_CASE("an outline finds the records that a JSON parser finds") {
    Dice dice(2);
    for (int round = 0; round < 1000; ++round) {
        const auto [document, expected] = random_repodata(dice);
        const std::string text = document.dump(round % 3 - 1, round % 5 == 0 ? '\t' : ' ', round % 2 == 0);
        CAPTURE(text);
        ChoppedSource source(text, 1 + dice.below(200), dice);
        const RepodataOutline outline = outline_repodata(source);

        Json found = Json::object();
        for (const auto& [name, runs] : outline.runs) {
            for (const auto& run : runs) {
                found[name][run.section].update(Json::parse("{" + text.substr(run.offset, run.size) + "}"));
            }
        }
        REQUIRE(found.dump() == expected.dump());
        REQUIRE(Json::parse(outline.info).dump() == document["info"].dump());
    }
}

TEST_CASE("repodata that is cut short anywhere is refused") {
    Dice dice(3);
    for (int round = 0; round < 5; ++round) {
        const std::string text = random_repodata(dice).first.dump();
        for (size_t size = 0; size < text.size(); ++size) {
            const std::string start = text.substr(0, size);
            CAPTURE(start);
            MemorySource source(start);
            REQUIRE_THROWS_AS(outline_repodata(source), Error);
        }
    }
}

} // namespace
} // namespace rigup::conda
