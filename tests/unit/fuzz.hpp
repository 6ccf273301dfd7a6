// A mutation fuzzer. RIGUP_FUZZ_ROUNDS and RIGUP_FUZZ_SEED make a longer or another run.
#pragma once

#include "support.hpp"

#include <cstdlib>

namespace rigup::fuzzing {

inline uint64_t setting(const char* name, uint64_t otherwise) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets variables
    return value == nullptr ? otherwise : std::stoull(value);
}

/// Bytes that parsers treat specially, and numbers at the edges of their types, as text and in binary.
inline std::string awkward_piece(Dice& dice) {
    using namespace std::string_literals;
    constexpr std::string_view marks = " \t\r\n()[]{}<>=!~^*?|&,;:.-+_#$%@/\\'\"`0";
    if (dice.below(4) > 0) {
        return std::string(marks.substr(dice.below(marks.size()), 1));
    }
    return dice.pick({"\0"s, "\0\0\0\0"s, "\xFF\xFF\xFF\xFF", "\x7F\xFF\xFF\xFF", "\x80\0\0\0"s, "\xEF\xBB\xBF", "é",
                      "-1", "2147483648", "4294967296", "18446744073709551616", "1e999", "../", "\n\n", "ffffffff"});
}

inline void mutate(std::string& text, const Strings& seeds, Dice& dice) {
    const size_t at = dice.below(text.size() + 1);
    const size_t length = 1 + dice.below(dice.below(4) == 0 ? 40 : 4);
    switch (dice.below(8)) {
    case 0: text.erase(at, dice.below(8) == 0 ? text.size() : length); break;
    case 1:
    case 2: text.insert(at, awkward_piece(dice)); break;
    case 3: text.replace(at, 1, dice.bytes(1)); break;
    case 4: {
        // Keeps the offsets of a binary format.
        const std::string piece = awkward_piece(dice);
        text.replace(at, piece.size(), piece);
        break;
    }
    case 5: text.insert(at, join(Strings(dice.below(8) == 0 ? 100 : 2, text.substr(at, length)), "")); break;
    default: {
        const std::string other = dice.pick(seeds);
        text.replace(at, dice.below(length), other.substr(dice.below(other.size() + 1), 2 * length));
    }
    }
}

/// `parse` must take every seed, and take each mutation of one or throw an Error. A slow one gets fewer rounds.
inline void fuzz(const Strings& seeds, const std::function<void(std::string_view)>& parse, size_t slowness = 1) {
    for (const auto& seed : seeds) {
        INFO(fmt::format("seed {:?}", seed));
        REQUIRE_NOTHROW(parse(seed));
    }
    Dice dice(setting("RIGUP_FUZZ_SEED", 1));
    const size_t rounds = setting("RIGUP_FUZZ_ROUNDS", 2000) / slowness;
    size_t accepted = 0;
    for (size_t round = 0; round < rounds; ++round) {
        std::string text = dice.pick(seeds);
        for (size_t count = 1 + dice.below(1 + dice.below(6)); count > 0; --count) {
            mutate(text, seeds, dice);
        }
        INFO(fmt::format("round {}: {:?}", round, text));
        // With nothing after its end, so that a sanitizer sees a read past it.
        const std::vector<char> exact(text.begin(), text.end());
        try {
            parse({exact.data(), exact.size()});
            ++accepted;
        } catch (const Error& error) {
            REQUIRE_FALSE(std::string_view(error.what()).empty());
        } catch (const std::exception& other) {
            FAIL(fmt::format("not an Error: {:?}", other.what()));
        }
    }
    // Otherwise the mutations never get past the first check.
    CHECK(accepted >= rounds / 100);
}

} // namespace rigup::fuzzing
