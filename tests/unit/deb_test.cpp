#include "support.hpp"

#include "base/path.hpp"
#include "sources/deb/control.hpp"
#include "sources/distro/spec.hpp"
#include "tree/root_tree.hpp"

namespace rigup::deb {
namespace {

std::string spelled(const std::vector<distro::Relation>& relations) {
    constexpr std::array operators{"", ">", "=", ">=", "<", "<>", "<=", "<=>"};
    Strings texts;
    for (const auto& relation : relations) {
        texts.push_back(relation.name + operators.at(relation.comparison) + relation.version);
    }
    return join(texts, "|");
}

std::string spelled(const std::vector<distro::Dependency>& dependencies) {
    Strings texts;
    for (const auto& dependency : dependencies) {
        texts.push_back(spelled(dependency.any_of));
    }
    return join(texts, " ");
}

/// Follows a path as the kernel would if the root were the folder /outer/root. Nothing for a circle.
std::optional<std::string> seen_from_outside(const RootIndex& index, const std::string& path) {
    return unless_refused([&] {
        return resolve_in_root("outer/root/" + path, [&](std::string_view place) {
            const auto found = consume(place, "outer/root/") ? index.items.find(std::string(place)) : index.items.end();
            return found == index.items.end() ? "" : found->second.entry.link_target;
        });
    });
}

RootTree random_root(Dice& dice) {
    RootTree root;
    for (int count = 0; count < 6; ++count) {
        Entry entry{.path = dice.text({"a/", "b/", "c/"}, 2) + dice.pick({"a", "b", "c", "d"})};
        if (dice.below(3) > 0) {
            entry.kind = EntryKind::symlink;
            entry.link_target = dice.pick({"", "", "/"}) +
                                dice.text({"a/", "b/", "c/", "../", "../", "./", ".../"}, 3) +
                                dice.pick({"a", "d", "..", ".", "../", "..a"});
        }
        // A path through a circle of links is refused.
        unless_refused([&] {
            root.put(entry);
            return true;
        });
    }
    return root;
}

} // namespace

TEST_CASE("requests for distributions' packages have their readings") {
    const StringMap debs{{"g++", "g++"},           {"gcc-12", "gcc-12"},         {"git=1:2.39*", "git=1:2.39*"},
                         {"git 2.39", "git=2.39"}, {"git (>= 2.3)", "git>=2.3"}, {"git << 3", "git<3"}};
    for (const auto& [spec, readings] : debs) {
        CHECK(spelled(distro::readings_of(spec, PackageFormat::deb)) == readings);
    }
    CHECK(spelled(distro::readings_of("a-b-1.2-3", PackageFormat::rpm)) == "a-b-1.2-3|a-b-1.2=3|a-b=1.2-3");
    CHECK(spelled(distro::readings_of("perl(Carp) >= 1", PackageFormat::rpm)) == "perl(Carp)>=1");
    for (const char* spec : {"", "=1", "git >=", "git >=1,<2", "git make cmake"}) {
        CHECK_THROWS_AS(distro::readings_of(spec, PackageFormat::deb), Error);
    }
}

TEST_CASE("a version pattern may leave out whole parts only") {
    for (const char* pattern : {"12", "12.2", "12.2.0", "12.2.0-14", "4:12.2", "1*", "*"}) {
        CHECK(distro::version_fits(pattern, "4:12.2.0-14"));
    }
    for (const char* pattern : {"1", "4", "12.20", "12.2.0-1", "3:12.2", "2.0"}) {
        CHECK_FALSE(distro::version_fits(pattern, "4:12.2.0-14"));
    }
}

TEST_CASE("Debian's relations are read in every spelling") {
    const StringMap cases{{"", ""},
                          {"a, b|c ,", "a b|c"},
                          {"a (>= 1:2~b-1),\n b(<<2) | c ( = 3 )", "a>=1:2~b-1 b<2|c=3"},
                          {"a (< 1), b (> 1), c (>> 1)", "a<=1 b>=1 c>1"},
                          {"python3:any (>= 3.11), b:native, c:i386", "python3>=3.11 b c:i386"}};
    for (const auto& [field, expected] : cases) {
        CHECK(spelled(parse_relations(field)) == expected);
    }
}

TEST_CASE("a deb takes the place only of what it both conflicts with and replaces") {
    const auto record =
        record_of(Stanza("package: new\nPre-Depends: a\nDepends: b\nRecommends: c\nPriority: important\n"
                         "Conflicts: new, old (<< 2), rival\nBreaks: bent\nReplaces: new, old, bent\n"));
    CHECK(spelled(record.depends) == "a b");
    CHECK(spelled(record.conflicts) == "new|old<2|rival|bent");
    CHECK(spelled(record.obsoletes) == "old<2");
    CHECK(record.importance > record_of(Stanza("Priority: extra")).importance);
}

TEST_CASE("confined links lead where they did inside the root") {
    Dice dice(21);
    for (int round = 0; round < 1500; ++round) {
        const RootTree before = random_root(dice);
        std::string listing;
        for (const auto& [path, item] : before.index().items) {
            listing += fmt::format("{} -> {}\n", path, item.entry.link_target);
        }
        INFO(listing);
        const auto meant = [&](const std::string& path) {
            return unless_refused([&] { return "outer/root/" + before.index().resolve(path); });
        };
        RootTree after = before;
        const auto is_confined = unless_refused([&] {
            after.confine_links();
            return true;
        });
        if (!is_confined) {
            REQUIRE_FALSE(
                std::ranges::all_of(keys_of(before.index().items), [&](auto& path) { return !!meant(path); }));
            continue;
        }
        for (const auto& path : keys_of(before.index().items)) {
            CAPTURE(path);
            REQUIRE(trim(seen_from_outside(after.index(), path).value_or("circle"), "/") ==
                    trim(meant(path).value_or("circle"), "/"));
        }
    }
}

TEST_CASE("sizes are read as people write them") {
    const std::map<std::string, uint64_t> sizes{{"0", 0},          {" 17 ", 17},           {"40GB", 40'000'000'000},
                                                {"2 kb", 2000},    {"1.5 GiB", 3U << 29U}, {"512M", 1U << 29U},
                                                {"1Gi", 1U << 30U}};
    for (const auto& [text, bytes] : sizes) {
        CHECK(parse_size(text) == bytes);
    }
    for (const char* text : {"", "GB", "-1", "1,5GB", "1e3", "inf", "4 G B", "1PB", "10%", "9999999TB"}) {
        CAPTURE(text);
        CHECK_FALSE(parse_size(text));
    }
}

TEST_CASE("durations are read as people write them") {
    const std::map<std::string, uint64_t> durations{
        {"0", 0}, {"45s", 45}, {"1h30m", 5400}, {"90 Min", 5400}, {"1.5 hours", 5400}, {"1d 1s", 86401}, {"0.1s", 1}};
    for (const auto& [text, seconds] : durations) {
        CHECK(parse_duration(text) == seconds);
    }
    for (const char* text : {"", "90", "h", "1h30", "-1s", "1:30", "5 weeks"}) {
        CAPTURE(text);
        CHECK_FALSE(parse_duration(text));
    }
}

} // namespace rigup::deb
