#include "support.hpp"

#include "sources/conda/match_spec.hpp"

namespace rigup::conda {
namespace {

TEST_CASE("each spelling of a match spec comes to its name, version and build") {
    for (const auto& [text, simple] : StringMap{
             {"NumPy", "numpy"},
             {"numpy 1.8", "numpy 1.8"},
             {"numpy=1.8", "numpy =1.8"},
             {"numpy==1.8", "numpy ==1.8"},
             {"numpy=1.8=py27_0", "numpy 1.8 py27_0"},
             {"numpy==1.8=py27_0", "numpy ==1.8 py27_0"},
             {"numpy 1.8.* py27*", "numpy 1.8.* py27*"},
             {"numpy=*=*cuda*", "numpy * *cuda*"},
             {"numpy >= 1.8 , < 2 py*", "numpy >=1.8,<2 py*"},
             {"numpy>=1.8|1.6  # why", "numpy >=1.8|1.6"},
             {"numpy[version='>=1,<2', build=py*]", "numpy >=1,<2 py*"},
             {"numpy 1.7[version=1.8]", "numpy 1.8"},
             {"conda-forge::gxx_linux-64=13", "gxx_linux-64 =13"},
         }) {
        CAPTURE(text);
        CHECK(MatchSpec(text).simple_form() == simple);
    }
}

TEST_CASE("a match spec names its channel and subdir") {
    for (const auto& [text, expected] : StringMap{
             {"numpy", "|"},
             {"*::numpy", "|"},
             {"nvidia/label/cuda-12.1.0::numpy", "nvidia/label/cuda-12.1.0|"},
             {"conda-forge/linux-64::numpy 1.8", "conda-forge|linux-64"},
             {"http://[::1]:8080/mine/noarch::numpy", "http://[::1]:8080/mine|noarch"},
             {"https://example.org:8443/mine::numpy", "https://example.org:8443/mine|"},
             {"numpy[channel=mine, subdir=osx-64]", "mine|osx-64"},
         }) {
        CAPTURE(text);
        const MatchSpec spec(text);
        CHECK(spec.channel + "|" + spec.subdir == expected);
    }
}

TEST_CASE("a match spec tests every field that it names") {
    const Record record{.artifact = {.name = "numpy",
                                     .version = "1.8.2",
                                     .build = "py27_3",
                                     .location = {"conda", "mine/linux-64/numpy-1.8.2-py27_3.conda"},
                                     .license = "BSD-3-Clause",
                                     .build_number = 3,
                                     .md5 = "abc"},
                        .version = Version("1.8.2"),
                        .subdir = "linux-64",
                        .flags = {"blas:mkl"}};
    for (const auto& [matching, other] : StringMap{
             {"numpy=1.8", "numpy 1.8"},
             {"numpy=1.8.2=py27_3", "numpy=1.8=py27_3"},
             {"numpy * py27*", "numpy * py27"},
             {"numpy[build_number='>=3']", "numpy[build_number=2]"},
             {"mine/linux-64::numpy", "mine/noarch::numpy"},
             {"numpy[md5=ABC]", "numpy[md5=abd]"},
             {"numpy[fn=numpy-1.8.2-py27_3.conda]", "numpy[fn=numpy-1.8.2-py27_3.tar.bz2]"},
             {"numpy[license=bsd*]", "numpy[license=MIT]"},
             {"numpy[flags=[blas:*]]", "numpy[flags=[blas:mkl, cuda]]"},
         }) {
        CAPTURE(matching, other);
        CHECK(MatchSpec(matching).matches(record));
        CHECK_FALSE(MatchSpec(other).matches(record));
    }
}

TEST_CASE("malformed match specs are refused") {
    for (const char* text :
         {"", ">=1", "mine::", "a/b", "a >=", "a >=1 <2", "a=1=", "a 1 b c", "a[", "a[size=1]", "a[version=>=1,<2]"}) {
        CAPTURE(text);
        CHECK_THROWS_AS(MatchSpec(text), Error);
    }
}

TEST_CASE("in a condition, `and` binds tighter than `or`") {
    const auto holds = [](std::string_view condition) {
        return condition_holds(condition, [](const MatchSpec& spec) { return spec.name == "yes"; });
    };
    CHECK(holds("yes or no and no"));
    CHECK_FALSE(holds("(yes or no) and no"));
    CHECK(holds("(no or yes >=1) and (yes[license='a and b'])"));
}

} // namespace
} // namespace rigup::conda
