#pragma once

#include "base/error.hpp"
#include "base/stream.hpp"
#include "base/text.hpp"

#include <catch2/catch_test_macros.hpp>

#include <random>

namespace rigup {

/// The same choices on every run and with every standard library, which its distributions do not promise.
class Dice {
public:
    explicit Dice(uint32_t seed) : engine_(seed) {}

    size_t below(size_t limit) { return engine_() % limit; }
    std::string pick(const Strings& choices) { return choices[below(choices.size())]; }

    /// Up to `most` of the pieces, joined.
    std::string text(const Strings& pieces, size_t most) {
        std::string result;
        for (size_t count = below(most + 1); count > 0; --count) {
            result += pick(pieces);
        }
        return result;
    }

    std::string bytes(size_t size) {
        std::string result(size, '\0');
        std::ranges::generate(result, [&] { return static_cast<char>(engine_()); });
        return result;
    }

    template <class T>
    void shuffle(std::vector<T>& items) {
        for (size_t left = items.size(); left > 1; --left) {
            std::swap(items[left - 1], items[below(left)]);
        }
    }

private:
    std::mt19937 engine_;
};

/// Gives its bytes in pieces of random size. Each overwrites the last, which exposes a reader that keeps a view.
class ChoppedSource final : public Source {
public:
    ChoppedSource(std::string_view bytes, size_t largest, Dice& dice) : rest_(bytes), largest_(largest), dice_(dice) {}

    std::string_view read() override {
        std::ranges::fill(piece_, '?');
        piece_ = rest_.substr(0, 1 + dice_.below(largest_));
        rest_.remove_prefix(piece_.size());
        return piece_;
    }

private:
    std::string_view rest_;
    size_t largest_;
    Dice& dice_;
    std::string piece_;
};

/// Nothing when `work` throws an Error.
template <class Work>
auto unless_refused(const Work& work) -> std::optional<decltype(work())> {
    try {
        return work();
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace rigup
