#include "handoff/path_moves.hpp"

namespace rigup {
namespace {

bool is_plain_in_name(char c) {
    return is_word_character(c) || std::string_view(".-+@").contains(c) || static_cast<unsigned char>(c) >= 0x80;
}

/// Whether a slash after `before` starts an absolute path: `-I/src` has one, and `../src` or `${TOP}/src` none.
bool starts_absolute_path(std::string_view before) {
    // No option is longer, and the limit keeps long runs of letters cheap.
    before.remove_prefix(before.size() - std::min<size_t>(before.size(), 32));
    size_t start = before.size();
    while (start > 0 && is_plain_in_name(before[start - 1])) {
        --start;
    }
    const std::string_view word = before.substr(start);
    const char previous = start > 0 ? before[start - 1] : ' ';
    return word.empty() ? previous != '}' && previous != ')' : (word.front() == '-' || word == "@") && previous != '/';
}

} // namespace

PathMoves::PathMoves(const StringMap& before, const StringMap& now) {
    bool has_moved = false;
    for (const auto& [role, path] : before) {
        if (now.contains(role) && path.size() > 1) {
            // One that stayed counts too: it may lie within one that moved.
            moves_.emplace_back(path, now.at(role));
            has_moved |= path != now.at(role);
        }
    }
    std::ranges::stable_sort(moves_, std::greater(), [](const Move& move) { return move.first.size(); });
    if (!has_moved) {
        moves_.clear();
    }
}

std::optional<std::string> PathMoves::awkward_path() const {
    for (const auto& [from, to] : moves_) {
        for (const auto& path : {from, to}) {
            if (from != to && !std::ranges::all_of(path, [](char c) { return c == '/' || is_plain_in_name(c); })) {
                return path;
            }
        }
    }
    return std::nullopt;
}

std::map<size_t, const PathMoves::Move*> PathMoves::find_in(std::string_view text) const {
    std::map<size_t, const Move*> found;
    for (const auto& move : moves_) {
        for (size_t at = text.find(move.first); at != std::string_view::npos; at = text.find(move.first, at + 1)) {
            const size_t end = at + move.first.size();
            if ((end == text.size() || !is_plain_in_name(text[end])) && starts_absolute_path(text.substr(0, at))) {
                found.emplace(at, &move);
            }
        }
    }
    std::erase_if(found, [](const auto& entry) { return entry.second->first == entry.second->second; });
    return found;
}

bool PathMoves::is_named_in(std::string_view text) const {
    return !find_in(text).empty();
}

std::string PathMoves::applied_to(std::string_view text) const {
    std::string result;
    size_t done = 0;
    for (const auto& [at, move] : find_in(text)) {
        if (at >= done) {
            result.append(text.substr(done, at - done)).append(move->second);
            done = at + move->first.size();
        }
    }
    return result.append(text.substr(done));
}

bool PathMoves::is_defined_in(std::string_view options) const {
    bool follows_define = false;
    for (const auto& word : split(options, whitespace)) {
        if ((follows_define || trim(word, "'\"").starts_with("-D")) && is_named_in(word)) {
            return true;
        }
        follows_define = word == "-D";
    }
    return false;
}

} // namespace rigup
