#include "support.hpp"

#include "base/path.hpp"
#include "tree/merger.hpp"

#include <set>

namespace rigup {
namespace {

Node symlink_node(std::string path, std::string target) {
    return {.path = std::move(path), .kind = EntryKind::symlink, .text = std::move(target)};
}

TEST_CASE("a safe path is the normal form of a relative path with no `..`") {
    Dice dice(8);
    for (int round = 0; round < 5000; ++round) {
        const std::string text = dice.text({"a", "b", ".", "..", "/", "/", "\\", " "}, 8);
        CAPTURE(text);
        const fs::path path = text;
        if (path.is_absolute() || std::ranges::contains(path, fs::path(".."))) {
            REQUIRE_THROWS_AS(safe_relative_path(text), Error);
        } else {
            REQUIRE(safe_relative_path(text) == trim(("/" / path).lexically_normal().native(), "/"));
        }
    }
    CHECK_THROWS_AS(safe_relative_path(std::string("..\0a", 4)), Error);
    CHECK_THROWS_AS(safe_relative_path(std::string(4097, 'a')), Error);
}

TEST_CASE("a merged path follows symlinks inside the tree, and no others") {
    Merger merger;
    merger.add(symlink_node("lib64", "lib"));
    merger.add(symlink_node("lib/top", ".."));
    CHECK(merger.add({.path = "lib64/a.so"}).path == "lib/a.so");
    CHECK(merger.add({.path = "lib64/top/bin/tool"}).path == "bin/tool");

    for (const char* target : {"..", "/", "/lib", "lib/../..", "lib64/top/..", "link", ".rigup"}) {
        CAPTURE(target);
        merger.add(symlink_node("link", target));
        CHECK_THROWS_AS(merger.add({.path = "link/file"}), Error);
    }
}

TEST_CASE("whatever is merged, each path lies in a real folder of the tree") {
    Dice dice(9);
    size_t refusals = 0;
    for (int round = 0; round < 1000; ++round) {
        Merger merger;
        for (int step = 0; step < 10; ++step) {
            const Node node{.path = dice.text({"a/", "b/"}, 2).append(dice.pick({"a", "b", "c"})),
                            .kind = static_cast<EntryKind>(dice.below(3)),
                            .text = dice.text({"a/", "b/", "../", "./", "/"}, 3)};
            refusals += unless_refused([&] { return merger.add(node); }) ? 0 : 1;
        }
        std::set<std::string> folders{""};
        std::string previous;
        for (const auto& node : std::move(merger).take_sorted()) {
            CAPTURE(round, node.path);
            REQUIRE(std::exchange(previous, node.path) < node.path);
            REQUIRE(safe_relative_path(node.path) == node.path);
            REQUIRE(folders.contains(std::string(parent_of(node.path))));
            if (node.kind == EntryKind::directory) {
                folders.insert(node.path);
            }
        }
    }
    CHECK(refusals > 100);
}

} // namespace
} // namespace rigup
