#include "support.hpp"

namespace rigup {
namespace {

TEST_CASE("a buffered source gives its bytes once and in order, however they are asked for") {
    Dice dice(10);
    for (int round = 0; round < 300; ++round) {
        const std::string bytes = dice.bytes(dice.below(300));
        ChoppedSource pieces(bytes, 1 + dice.below(40), dice);
        BufferedSource source(pieces);
        for (std::string_view rest = bytes; !rest.empty();) {
            const size_t count = 1 + dice.below(30);
            const std::string_view next = rest.substr(0, count);
            const size_t action = dice.below(4);
            CAPTURE(round, action, count);
            if (action == 0) {
                REQUIRE(source.peek(count) == next);
            } else if (action == 1) {
                const auto taken = source.take_some(count);
                REQUIRE_FALSE(taken.empty());
                REQUIRE(next.starts_with(taken));
                rest.remove_prefix(taken.size());
            } else if (action == 2) {
                SliceSource slice(source, count);
                REQUIRE(read_all(slice, count) == next);
                rest.remove_prefix(next.size());
            } else {
                source.skip(count);
                rest.remove_prefix(next.size());
            }
            REQUIRE(source.position() == bytes.size() - rest.size());
        }
        REQUIRE(source.peek(1).empty());
        REQUIRE(source.read().empty());
    }
}

} // namespace
} // namespace rigup
