#include "handoff/ninja_files.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <array>
#include <cstring>

namespace rigup {
namespace {

/// Little-endian, as on every platform that rigup installs for.
uint64_t number_at(std::string_view bytes, size_t offset, size_t size = 8) {
    uint64_t number = 0;
    std::memcpy(&number, bytes.data() + offset, size);
    return number;
}

/// MurmurHash64A, in logs before version 7.
uint64_t murmur_hash(std::string_view text) {
    constexpr uint64_t factor = 0xc6a4a7935bd1e995;
    constexpr uint64_t seed = 0xdecafbaddecafbad;
    const auto fold = [](uint64_t value) { return value ^ (value >> 47U); };
    uint64_t hash = seed ^ (text.size() * factor);
    for (; text.size() >= 8; text.remove_prefix(8)) {
        hash = (hash ^ (fold(number_at(text, 0) * factor) * factor)) * factor;
    }
    if (!text.empty()) {
        hash = (hash ^ number_at(text, 0, text.size())) * factor;
    }
    return fold(fold(hash) * factor);
}

/// The first version of rapidhash, in ninja 1.13's logs. The text must have at least 4 bytes.
uint64_t rapid_hash(std::string_view text) {
    __extension__ using Wide = unsigned __int128;
    constexpr std::array<uint64_t, 3> secret{0x2d358dccaa6c78a5, 0x8bb84b93962eacc9, 0x4b33a62ed433d4a3};
    const auto mix = [](uint64_t a, uint64_t b) { return (a * b) ^ static_cast<uint64_t>((Wide{a} * b) >> 64U); };
    const auto mix_at = [&](size_t at, uint64_t a, uint64_t b) {
        return mix(number_at(text, at) ^ a, number_at(text, at + 8) ^ b);
    };
    const size_t size = text.size();
    uint64_t seed = 0xbdd89aa982704029;
    seed ^= mix(seed ^ secret[0], secret[1]) ^ size;
    size_t done = 0;
    if (size > 48) {
        std::array lanes{seed, seed, seed};
        for (; size - done >= 48; done += 48) {
            for (size_t i = 0; i < lanes.size(); ++i) {
                lanes[i] = mix_at(done + (16 * i), secret[i], lanes[i]);
            }
        }
        seed = lanes[0] ^ lanes[1] ^ lanes[2];
    }
    seed = size - done > 16 ? mix_at(done, secret[2], seed ^ secret[1]) : seed;
    seed = size - done > 32 ? mix_at(done + 16, secret[2], seed) : seed;
    const auto halves = [&](size_t high, size_t low) {
        return (number_at(text, high, 4) << 32U) | number_at(text, low, 4);
    };
    const size_t step = size >= 8 ? 4 : 0;
    const uint64_t first = size > 16 ? number_at(text, size - 16) : halves(0, size - 4);
    const uint64_t second = size > 16 ? number_at(text, size - 8) : halves(step, size - 4 - step);
    const Wide product = Wide{first ^ secret[1]} * (second ^ seed);
    return mix(static_cast<uint64_t>(product) ^ secret[0] ^ size, static_cast<uint64_t>(product >> 64U) ^ secret[1]);
}

} // namespace

Strings commands_in_compdb(const std::string& json) {
    Strings commands;
    simdjson::dom::parser parser;
    if (simdjson::dom::array edges; parser.parse(json).get(edges) == simdjson::SUCCESS) {
        for (const auto edge : edges) {
            if (std::string_view command; edge["command"].get(command) == simdjson::SUCCESS) {
                commands.emplace_back(command);
            }
        }
    }
    return commands;
}

std::string move_ninja_log(std::string_view log, const Strings& commands, const PathMoves& moves) {
    // Only a hash that rigup can reproduce is replaced, so a later ninja's format costs a rebuild and no more.
    StringMap new_hashes;
    for (const auto& command : commands) {
        const std::string moved = moves.applied_to(command);
        if (std::min(command.size(), moved.size()) >= 4 && !moves.is_defined_in(command)) {
            for (const auto hash : {murmur_hash, rapid_hash}) {
                new_hashes[fmt::format("{:x}", hash(command))] = fmt::format("{:x}", hash(moved));
            }
        }
    }
    std::string result;
    for (; log.contains('\n'); log = cut(log, "\n").second) {
        const std::string_view line = cut(log, "\n").first;
        const size_t hash_start = line.rfind('\t') + 1;
        const auto found = new_hashes.find(line.substr(hash_start));
        result.append(moves.applied_to(line.substr(0, hash_start)))
            .append(found == new_hashes.end() ? line.substr(hash_start) : found->second)
            .push_back('\n');
    }
    return result;
}

// After the header come records, each led by its size, whose top bit marks a list of dependencies. Any other record
// is a path, padded with zeros to a multiple of 4 bytes, and then a number that does not depend on the path.
std::optional<std::string> move_ninja_deps(std::string_view deps, const PathMoves& moves) {
    constexpr std::string_view header("# ninjadeps\n\4\0\0\0", 16);
    constexpr uint32_t list_bit = 0x80000000;
    if (!consume(deps, header)) {
        return std::nullopt;
    }
    std::string result(header);
    while (deps.size() >= 4) {
        const auto lead = static_cast<uint32_t>(number_at(deps, 0, 4));
        const size_t size = lead & ~list_bit;
        if (size < 4 || size > deps.size() - 4) {
            break;
        }
        std::string record(deps.substr(4, size));
        if ((lead & list_bit) == 0) {
            std::string path = moves.applied_to(trim(deps.substr(4, size - 4), std::string_view("\0", 1)));
            path.resize((path.size() + 3) / 4 * 4);
            record.replace(0, size - 4, path);
        }
        const uint32_t new_lead = (lead & list_bit) | static_cast<uint32_t>(record.size());
        result.append(reinterpret_cast<const char*>(&new_lead), 4).append(record);
        deps.remove_prefix(4 + size);
    }
    return result;
}

} // namespace rigup
