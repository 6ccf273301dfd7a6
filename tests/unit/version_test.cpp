#include "support.hpp"

#include "base/file.hpp"
#include "base/version_spec.hpp"
#include "solve/libsolv.hpp"
#include "solve/solver.hpp"

#include <solv/evr.h>

namespace rigup {
namespace {

/// As Python prints conda's parse.
std::string in_condas_notation(const Version& version) {
    Strings segments;
    for (const auto& segment : version.segments()) {
        Strings atoms;
        for (const auto& [kind, text] : segment) {
            using enum Version::Atom::Kind;
            atoms.push_back(kind == post   ? "inf"
                            : kind == dev  ? "'DEV'"
                            : kind == word ? "'" + text + "'"
                            : text.empty() ? "0"
                                           : text);
        }
        segments.push_back("[" + join(atoms, ", ") + "]");
    }
    return "[" + join(segments, ", ") + "]";
}

/// From few parts, so that many pairs are equal or nearly so.
Strings random_versions(size_t count) {
    const Strings segments{"0",  "0",   "1",    "1",    "01",    "2",    "10",  "1a",
                           "0a", "1b2", "1rc1", "dev0", "post1", "1dev", "RC1", "99999999999999999999"};
    Dice dice(1);
    Strings versions(count);
    for (auto& version : versions) {
        version = dice.pick({"", "", "", "", "1!"});
        version += dice.pick({"0", "1", "1"});
        for (size_t left = dice.below(4); left > 0; --left) {
            version += dice.pick({".", ".", "_"});
            version += dice.pick(segments);
        }
        version += dice.pick({"", "", "", "+1", "+cpu", "+1.2"});
    }
    return versions;
}

int sign_of(auto order) {
    return order < 0 ? -1 : order > 0 ? 1 : 0; // NOLINT(modernize-use-nullptr): orderings compare with a literal 0
}

bool solver_accepts(const VersionSpec& spec, const std::string& version) {
    Solver solver(Solver::Dialect::conda);
    solver.add({"p", version, "0", 0, 0, {}, {}, {}});
    solver.install(solver.relation("p " + spec.text()), {});
    return unless_refused([&] { return solver.solve(); }).has_value();
}

TEST_CASE("conda-forge's versions parse to conda's own segments") {
    const fs::path file = RIGUP_TEST_DATA "/conda-parsed-versions.txt";
    if (!status_of(file)) {
        SKIP("there is no " << file);
    }
    const Strings lines = lines_of(read_file(file));
    REQUIRE(lines.size() > 1000);
    for (const auto& line : lines) {
        const auto [text, expected] = cut(line, "=");
        CAPTURE(text);
        REQUIRE(in_condas_notation(Version(text)) == expected);
    }
}

TEST_CASE("versions ascend in conda's order") {
    const Strings ascending = split("0.4.1.rc 0.4.1 0.5a1 0.5b3 0.5C1 0.5 0.9.6 0.960923 1.0 1.1dev1 1.1_ 1.1a1 "
                                    "1.1.0dev1 1.1.a1 1.1.0rc1 1.1+cpu 1.1 1.1+1 1.1.0post1 1.1post1 1996.07.12 1!0.4",
                                    " ");
    for (size_t i = 1; i < ascending.size(); ++i) {
        CAPTURE(ascending[i - 1], ascending[i]);
        CHECK(Version(ascending[i - 1]) < Version(ascending[i]));
    }
    for (const char* same : {"1.1.0", "01.1", "0!1.1", "1_1", "1-1", " 1.1 "}) {
        CAPTURE(same);
        CHECK(Version(same) == Version("1.1"));
    }
}

TEST_CASE("malformed versions are refused") {
    for (const char* text : {"", ".", "1.", ".1", "1..2", "1 2", "1.*", "a!1", "1!", "1!2!3", "1+", "1+2+3", "1_2-3"}) {
        CAPTURE(text);
        CHECK_FALSE(Version::try_parse(text).has_value());
    }
}

TEST_CASE("the order of versions is total") {
    Strings texts = random_versions(300);
    std::ranges::stable_sort(texts, {}, [](const auto& text) { return Version(text); });
    const std::vector<Version> sorted(texts.begin(), texts.end());
    // An order is total just when it is the order of some ranks.
    std::vector<int> ranks{0};
    for (size_t i = 1; i < sorted.size(); ++i) {
        ranks.push_back(ranks.back() + (sorted[i] == sorted[i - 1] ? 0 : 1));
    }
    for (size_t a = 0; a < sorted.size(); ++a) {
        for (size_t b = 0; b < sorted.size(); ++b) {
            CAPTURE(texts[a], texts[b]);
            REQUIRE(sign_of(sorted[a] <=> sorted[b]) == sign_of(ranks[a] - ranks[b]));
        }
    }
}

TEST_CASE("libsolv orders versions the same way") {
    const Handle<Pool, pool_free> pool(pool_create());
    pool_setdisttype(pool.get(), DISTTYPE_CONDA);
    const Strings texts = random_versions(200);
    for (const auto& a : texts) {
        for (const auto& b : texts) {
            // libsolv puts any 1.0+local after 1.0, which resolving makes up for.
            if (a.contains('+') != b.contains('+') && Version(cut(a, "+").first) == Version(cut(b, "+").first)) {
                continue;
            }
            CAPTURE(a, b);
            REQUIRE(sign_of(Version(a) <=> Version(b)) ==
                    sign_of(pool_evrcmp_str(pool.get(), a.c_str(), b.c_str(), EVRCMP_COMPARE)));
        }
    }
}

TEST_CASE("a range holds the same versions for rigup and for the solver") {
    struct Case {
        std::string_view spec;
        std::string_view inside;
        std::string_view outside;
    };
    for (const auto& [text, inside, outside] : std::initializer_list<Case>{
             {"*", "0 1.2a 1!3", ""},
             {"1.2", "1.2 1.2.0", "1.2.1 1.20"},
             {"==1.2", "1.2 1.2.0", "1.2.1"},
             {"=1.2", "1.2 1.2.9", "1.20 1.3"},
             {"1.2.*", "1.2 1.2.9 1.2.0rc1 1.2a1", "1.20 1.3 1!1.2"},
             {"1.2*", "1.2 1.2.9", "1.20"},
             {"!=1.2", "1.2.1 1.1", "1.2 1.2.0"},
             {"!=1.2.*", "1.3 1.20", "1.2 1.2.1"},
             {">=1.2.*", "1.2 2", "1.1.9"},
             {">1.2", "1.2.1 1.10 1.2post1", "1.2 1.2rc1"},
             {"<=1.2", "1.2.0 1.2rc1", "1.2.1"},
             {">=3.12,<3.13.0a0", "3.12 3.12.99", "3.11 3.13.0a0 3.13.0rc1"},
             {"~=1.4.2", "1.4.2 1.4.10", "1.4.1 1.5"},
             {" >= 1 , < 2 | 3.0 ", "1 1.9 3", "2 3.1"},
             {"1|>2,<3", "1 2.5", "1.5 3"},
             {"(1|>2),<3,!=1", "2.5", "1 3"},
             {"1.*.3", "1.2.3 1.20.3", "1.2.4 2.2.3"},
         }) {
        const VersionSpec spec(text);
        for (const auto& [versions, expected] : {std::pair(inside, true), std::pair(outside, false)}) {
            for (const auto& version : split(versions, " ")) {
                CAPTURE(text, version);
                CHECK(spec.matches(version) == expected);
                CHECK(solver_accepts(spec, version) == expected);
            }
        }
    }
}

TEST_CASE("malformed ranges are refused") {
    const std::string deep = std::string(100, '(') + "1" + std::string(100, ')');
    for (const auto& text : Strings{"", ">=", "1,", "|1", "(1", "1)", "()", "=>1", ">1.*.2", "1..2", deep}) {
        CAPTURE(text);
        CHECK_THROWS_AS(VersionSpec(text), Error);
    }
}

} // namespace
} // namespace rigup
