#include "support.hpp"

#include "base/digest.hpp"
#include "lock/lock_file.hpp"
#include "lock/queries.hpp"

namespace rigup {
namespace {

std::string random_field(Dice& dice) {
    return dice.text({"a", "1", " ", "\"", "\\", "\n", "é", "{", "<<<<<<<"}, 3);
}

ArtifactPtr random_artifact(Dice& dice, const std::string& name) {
    return std::make_shared<const Artifact>(Artifact{.kind = static_cast<Artifact::Kind>(dice.below(4)),
                                                     .name = name,
                                                     .version = random_field(dice),
                                                     .build = random_field(dice),
                                                     .location = {name, random_field(dice)},
                                                     .sha256 = sha256_of(name),
                                                     .size = dice.below(1000) * gibibyte,
                                                     .depends = Strings(dice.below(3), random_field(dice)),
                                                     .license = random_field(dice),
                                                     .build_number = dice.below(2),
                                                     .constrains = Strings(dice.below(2), random_field(dice)),
                                                     .md5 = random_field(dice),
                                                     .noarch = random_field(dice),
                                                     .site_packages = random_field(dice),
                                                     .strip = dice.below(2),
                                                     .into = random_field(dice)});
}

/// Its toolchains share some artifacts.
Lock random_lock(Dice& dice) {
    Artifacts pool;
    for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
        pool.push_back(random_artifact(dice, name));
    }
    Lock lock;
    for (size_t left = dice.below(6); left > 0; --left) {
        Toolchain toolchain{.platform = Platform::parse(dice.pick({"linux-x86_64", "linux-aarch64", "macos-arm64"})),
                            .variant = {{"row", std::to_string(left)}},
                            .inputs = {{"python", random_field(dice)}},
                            .requested = {{"a", random_field(dice)}},
                            .choices = left % 2 == 0 ? StringMap{{"backend", random_field(dice)}} : StringMap()};
        dice.shuffle(pool);
        toolchain.packages.assign_range(std::span(pool).first(dice.below(pool.size())));
        toolchain.sort_packages();
        lock.toolchains.push_back(std::move(toolchain));
    }
    return lock;
}

void require_round_trip(const Lock& lock) {
    const std::string text = format_lock(lock);
    CAPTURE(text);
    const Lock parsed = parse_lock(text);
    REQUIRE(format_lock(parsed) == text);
    REQUIRE(parsed.toolchains.size() == lock.toolchains.size());
    for (const auto& before : lock.toolchains) {
        const Toolchain* after = parsed.find(before.platform, before.variant);
        REQUIRE(after != nullptr);
        REQUIRE(after->inputs == before.inputs);
        REQUIRE(after->requested == before.requested);
        REQUIRE(after->choices == before.choices);
        REQUIRE(std::ranges::equal(after->packages, before.packages, [](auto& a, auto& b) { return *a == *b; }));
    }
}

/// Two variants whose only package has the same location.
Lock lock_of_twins(const Artifact& first, const Artifact& second) {
    const Platform platform = Platform::parse("linux-x86_64");
    return {{{.platform = platform, .variant = {{"cuda", "11.8"}}, .packages = {std::make_shared<Artifact>(first)}},
             {.platform = platform, .variant = {{"cuda", "12.4"}}, .packages = {std::make_shared<Artifact>(second)}}}};
}

TEST_CASE("a lock reads back as it was written") {
    Dice dice(4);
    for (int round = 0; round < 200; ++round) {
        require_round_trip(random_lock(dice));
    }
}

TEST_CASE("a lock's bytes do not depend on the order of resolving") {
    Dice dice(5);
    for (int round = 0; round < 200; ++round) {
        Lock lock = random_lock(dice);
        const std::string text = format_lock(lock);
        dice.shuffle(lock.toolchains);
        for (auto& toolchain : lock.toolchains) {
            dice.shuffle(toolchain.packages);
            toolchain.sort_packages();
        }
        REQUIRE(format_lock(lock) == text);
    }
}

TEST_CASE("variants that use one location differently each keep their own artifact") {
    const Artifact first{.kind = Artifact::Kind::archive,
                         .name = "libcutensor",
                         .version = "2.0.2.5",
                         .build = "cuda11",
                         .location = {"nvidia", "cutensor/redist/libcutensor.tar.xz"},
                         .sha256 = sha256_of("first"),
                         .strip = 1};
    Artifact second = first;
    SECTION("the file was replaced") {
        second.sha256 = sha256_of("second");
    }
    SECTION("the archive has a build for each CUDA") {
        second.build = "cuda12";
    }
    require_round_trip(lock_of_twins(first, second));
}

TEST_CASE("dependencies are installed first, whatever the order of the lock") {
    const auto package = [](const char* name, Strings depends) {
        return std::make_shared<const Artifact>(Artifact{.name = name, .depends = std::move(depends)});
    };
    Artifacts packages{package("app", {"python >=3", "mine::blas"}), package("blas", {"__glibc", "zlib"}),
                       package("pip", {"python"}), package("python", {"zlib 1.*", "pip"}), package("zlib", {})};
    Dice dice(6);
    for (int round = 0; round < 20; ++round) {
        dice.shuffle(packages);
        Strings names;
        for (const auto& each : installation_order(packages)) {
            names.push_back(each->name);
        }
        REQUIRE(names == Strings{"zlib", "blas", "pip", "python", "app"});
    }
}

} // namespace
} // namespace rigup
