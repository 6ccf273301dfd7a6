#include "fuzz.hpp"

#include "base/version_spec.hpp"
#include "base/yaml.hpp"
#include "import/expression.hpp"
#include "import/import.hpp"
#include "import/shell_syntax.hpp"
#include "lock/lock_file.hpp"
#include "recipe/expression.hpp"
#include "sources/conda/match_spec.hpp"

namespace rigup::fuzzing {
namespace {

Strings seed_scripts() {
    return {
        "V=12.9.1; A=(nvcc 'cudart dev')\nsudo apt-get install -y cuda-${A[0]}-${V%.*} \"${A[@]}\" ${#V} ${V:2:3}\n",
        R"(if [[ ${V:-1} == 1* && -n "$X" ]]; then pip install 'torch==2.8.*'; elif ! [ 1 -lt 2 ]; then exit; fi)",
        "for p in a b; do echo \"P=${p//a/b}$((1 + 2 * 3))\" >> $GITHUB_ENV; done\nwhile true; do break; done",
        "f() { local x=$1; shift; echo ${x^^} \"$@\"; }\ncase $(f a | tr -d . | cut -d- -f1,2) in A|b*) f;; *) ;; esac",
        "cat <<-EOF > r.txt\n\tninja>=`echo 1.11 | sed 's/\\./-/g'`\nEOF\npython -m pip install -r r.txt 2>&1 # note",
        "(cd sub && export MAX_JOBS=$(echo 1.2 | awk -F. '{print $1 $2}') && python setup.py bdist_wheel) || true",
        "wget -q https://example.org/a.tar.gz -O a.tgz\ntar xf a.tgz -C /opt --strip-components=1\nprintf '%s-%d' a 1",
        "conda install -y -c nvidia \\\n cuda=12.4\nsudo fallocate -l 8G /swap && sudo swapon /swap; bash -c 'make'"};
}

} // namespace

TEST_CASE("fuzzed versions stay in one order", "[fuzz]") {
    const Version other("1.2.0rc1");
    fuzz({"1", "1.2.0rc1", "2!1.0.post3+local.7", "1_2.dev", "9999999999999999999999.a"}, [&](std::string_view text) {
        const Version version(text);
        REQUIRE(Version::try_parse(text) == version);
        REQUIRE(version.starts_with(version));
        REQUIRE((version <=> other) == (0 <=> (other <=> version)));
        version.number(1);
        version.is_compatible_with(other);
    });
}

TEST_CASE("a fuzzed version spec means the same as its text", "[fuzz]") {
    fuzz({"1.2.*", ">=1.2, <2|3.0", "~=1.4", "!=1.5.*", "(>1|<0.5),==2.0", "*.1.*", "=1.2"}, [](std::string_view text) {
        const VersionSpec spec(text);
        const auto again = unless_refused([&] { return VersionSpec(spec.text()); });
        REQUIRE(again);
        for (const char* version : {"0.1.2", "1.2", "1.5.1", "2.0", "3"}) {
            REQUIRE(again->matches(version) == spec.matches(version));
        }
    });
}

TEST_CASE("a fuzzed match spec's simple form reads back", "[fuzz]") {
    const Strings seeds{"gcc 13.*", "conda-forge/linux-64::python >=3.10,<3.13 *_cpython", "numpy=1.26=py312_0 # why",
                        R"(a[version=">=1,<2", build_number=3, extras=[b,c], when="d>1"])",
                        "https://[::1]/channel::a==1.0"};
    fuzz(seeds, [](std::string_view text) {
        const conda::MatchSpec spec(text);
        // A build with other marks is taken, but no package has one.
        const auto is_usual = [](char c) { return is_word_character(c) || c == '*' || c == '.'; };
        if (!text.contains('[') && std::ranges::all_of(spec.build, is_usual)) {
            const auto again = unless_refused([&] { return conda::MatchSpec(spec.simple_form()).simple_form(); });
            REQUIRE(again == spec.simple_form());
        }
    });
    fuzz({"a >=1 and (b or c[build=x])", "((a))"}, [](std::string_view text) {
        conda::condition_holds(text, [](const conda::MatchSpec& spec) { return spec.name != "b"; });
    });
}

TEST_CASE("fuzzed sizes and durations read back", "[fuzz]") {
    // Beyond this, a double does not hold every whole number.
    constexpr uint64_t exact = uint64_t{1} << 53U;
    fuzz({"40GB", "1.5 GiB", "512M", "1000"}, [](std::string_view text) {
        if (const auto bytes = parse_size(text); bytes && *bytes < exact) {
            REQUIRE(parse_size(std::to_string(*bytes)) == bytes);
            const auto shown = static_cast<double>(parse_size(format_bytes(*bytes)).value_or(0));
            REQUIRE(std::abs(shown - static_cast<double>(*bytes)) <= 0.06 * shown);
        }
    });
    fuzz({"5h", "1h30m", "90 min", "0", "1.5 days 2s"}, [](std::string_view text) {
        if (const auto seconds = parse_duration(text); seconds && *seconds < exact) {
            REQUIRE(parse_duration(fmt::format("{}s", *seconds)) == seconds);
        }
    });
}

TEST_CASE("a fuzzed lock is written as it was read", "[fuzz]") {
    Toolchain toolchain{.platform = Platform::parse("linux-x86_64"),
                        .variant = {{"py", "3.12"}},
                        .inputs = {{"python", "3.12"}},
                        .requested = {{"a", "conda"}},
                        .choices = {{"backend", "cpu"}}};
    for (const auto kind : {Artifact::Kind::conda, Artifact::Kind::deb}) {
        const std::string name = kind == Artifact::Kind::deb ? "a" : "b";
        toolchain.packages.push_back(std::make_shared<const Artifact>(Artifact{.kind = kind,
                                                                               .name = name,
                                                                               .version = "1.0",
                                                                               .location = {"conda", name},
                                                                               .sha256 = std::string(64, name[0]),
                                                                               .size = 10,
                                                                               .depends = {"c >=1"}}));
    }
    toolchain.sort_packages();
    Lock lock;
    lock.toolchains.push_back(toolchain);
    const auto round_trip = [](std::string_view text) {
        // The JSON library has its own exceptions, which `load_lock` explains in the same way.
        const std::string written = format_lock(in_context("the lock", [&] { return parse_lock(text); }));
        REQUIRE(unless_refused([&] { return format_lock(parse_lock(written)); }) == written);
    };
    fuzz({format_lock(lock)}, round_trip, 3);
}

TEST_CASE("fuzzed YAML is read or refused", "[fuzz]") {
    fuzz(
        {"a: &x {b: [1, '2']}\nc:\n  <<: *x\n  d: |\n    text\ne:\n- *x\n- \"\\u00e9\"\n"},
        [](std::string_view text) { Yaml::parse(text, "fuzzed.yaml"); }, 3);
}

TEST_CASE("a recipe's fuzzed expressions stay when nothing is known", "[fuzz]") {
    fuzz({"${{ prefix }}/bin:${{env.PATH}}", "$HOME ${x} {{ y }}"}, [](std::string_view text) {
        const Lookup nothing = [](std::string_view) { return std::optional<std::string>(); };
        const std::string tidied = expand_expressions(text, nothing);
        REQUIRE(join(split(tidied, whitespace), "") == join(split(text, whitespace), ""));
        REQUIRE(unless_refused([&] { return expand_expressions(tidied, nothing); }) == tidied);
    });
}

TEST_CASE("GitHub's fuzzed expressions are evaluated or refused", "[fuzz]") {
    using importing::Value;
    const auto contexts = Value::from_json(R"({"matrix": {"py": "3.10", "n": 2, "rows": [{"id": 1}, {}]}})");
    REQUIRE(contexts);
    const Strings seeds{"${{ matrix['rows'][0].id >= 0xff || !(matrix.py == 'it''s') && -2.5e2 }}",
                        "a${{ format('{{{0}}} {1}', matrix.n, null) }}b${{ join(matrix.rows.*.id, ', ') }}",
                        R"(${{ contains(fromJSON('["a", {"b": 1.5}]'), 'a') && toJSON(matrix) }})",
                        "${{ case(startsWith(github.ref, 'v'), hashFiles('*'), endsWith('a', true)) }}",
                        "success() && matrix.rows[matrix.n] != ''"};
    fuzz(seeds, [&](std::string_view text) {
        std::vector<int> lines;
        const Value value = importing::interpolate(text, *contexts, &lines);
        REQUIRE(std::ranges::is_sorted(lines));
        REQUIRE_FALSE(value.json().empty());
        importing::evaluate_condition(text, *contexts);
    });
}

TEST_CASE("fuzzed shell scripts are parsed or refused", "[fuzz]") {
    fuzz(seed_scripts(), [](std::string_view text) { importing::parse_shell(text); });
}

TEST_CASE("a workflow with a fuzzed script imports as YAML", "[fuzz]") {
    const TemporaryDirectory folder(fs::temp_directory_path());
    const importing::ImportRequest request{
        .file = folder.path() / "build.yml", .job = "build", .recipe_file = folder.path() / "rigup.yaml"};
    const auto import = [&](std::string_view script) {
        fs::remove(request.file);
        write_file(request.file, fmt::format("jobs:\n build:\n  runs-on: ubuntu-22.04\n  steps:\n  - run: |\n     :\n"
                                             "     {}\n  - run: python -m build\n",
                                             replace_all(script, "\n", "\n     ")));
        const std::string recipe = importing::import_recipe(request).recipe;
        REQUIRE(unless_refused([&] { return Yaml::parse(recipe, "rigup.yaml"); }));
    };
    fuzz(seed_scripts(), import, 6);
}

} // namespace rigup::fuzzing
