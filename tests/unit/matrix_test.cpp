#include "support.hpp"

#include "lock/lock.hpp"
#include "recipe/matrix.hpp"

namespace rigup {
namespace {

/// Each starts with its platform, unless that is the default.
Strings rows_of(std::string_view recipe) {
    Strings rows;
    for (const auto& [platform, variant] : expand_matrix(Yaml::parse(recipe, "rigup.yaml"))) {
        rows.push_back(replace_all(fmt::format("{} {}", platform.name, variant_text(variant)), "linux-x86_64 ", ""));
    }
    return rows;
}

TEST_CASE("a matrix expands as GitHub Actions' does") {
    SECTION("the first key varies slowest") {
        CHECK(
            rows_of("matrix: {version: [10, 12], os: [ubuntu, windows]}") ==
            Strings{"os=ubuntu,version=10", "os=windows,version=10", "os=ubuntu,version=12", "os=windows,version=12"});
    }
    SECTION("include extends the original rows, and otherwise adds one") {
        const Strings rows = rows_of(R"(
            matrix:
              fruit: [apple, pear]
              animal: [cat, dog]
              include:
                - {color: green}
                - {color: pink, animal: cat}
                - {fruit: apple, shape: circle}
                - {fruit: banana}
                - {fruit: banana, animal: cat})");
        CHECK(rows == Strings{"animal=cat,color=pink,fruit=apple,shape=circle",
                              "animal=dog,color=green,fruit=apple,shape=circle", "animal=cat,color=pink,fruit=pear",
                              "animal=dog,color=green,fruit=pear", "fruit=banana", "animal=cat,fruit=banana"});
    }
    SECTION("include alone lists the rows") {
        CHECK(rows_of("matrix: {include: [{site: production, center: a}, {site: staging, center: b}]}") ==
              Strings{"center=a,site=production", "center=b,site=staging"});
    }
    SECTION("exclude needs only a partial match") {
        const Strings rows = rows_of(R"(
            matrix:
              os: [macos, windows]
              version: [12, 16]
              to: [staging, production]
              exclude: [{os: macos, version: 12, to: production}, {os: windows, version: 16}])");
        CHECK(rows == Strings{"os=macos,to=staging,version=12", "os=macos,to=staging,version=16",
                              "os=macos,to=production,version=16", "os=windows,to=staging,version=12",
                              "os=windows,to=production,version=12"});
    }
    SECTION("include comes after exclude") {
        CHECK(rows_of("matrix: {include: [{a: 1, b: 3}], a: [1, 2], exclude: [{a: 1}]}") == Strings{"a=2", "a=1,b=3"});
    }
    SECTION("a value may be a map") {
        CHECK(rows_of("matrix: {node: [{version: 14}, {version: 20, env: x}]}") ==
              Strings{"node.version=14", "node.env=x,node.version=20"});
    }
}

TEST_CASE("platforms are one more axis of the matrix") {
    CHECK(rows_of("{platforms: [linux-64, macos-arm64], matrix: {py: [3.9, 3.10], "
                  "exclude: [{platform: osx-arm64, py: 3.9}], include: [{py: 3.13}]}}") ==
          Strings{"py=3.9", "py=3.10", "macos-arm64 py=3.10", "py=3.13", "macos-arm64 py=3.13"});
    CHECK(rows_of("matrix: {platform: [linux-aarch64], py: 3.12}") == Strings{"linux-aarch64 py=3.12"});
}

TEST_CASE("a matrix that is empty or malformed is refused") {
    for (const char* matrix : {"{a: []}", "{a: [[1]]}", "{a: [1], exclude: [{a: 1}]}", "{a: [1], exclude: [{b: 1}]}",
                               "{a: [1], include: [2]}", "{platform: [amiga]}"}) {
        CAPTURE(matrix);
        CHECK_THROWS_AS(rows_of(fmt::format("matrix: {}", matrix)), Error);
    }
}

} // namespace
} // namespace rigup
