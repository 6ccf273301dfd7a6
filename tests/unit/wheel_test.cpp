#include "support.hpp"

#include "sources/wheel/pages.hpp"

namespace rigup::wheel {
namespace {

/// `suited` is best first.
void check_ranking(const Target& target, std::string_view suited, std::string_view unsuited) {
    int64_t previous = std::numeric_limits<int64_t>::max();
    for (const auto& tags : split(suited, " ")) {
        CAPTURE(tags);
        const int64_t fitness = FileName{.tags = tags}.fitness(target).value_or(-1);
        CHECK(fitness >= 0);
        CHECK(fitness < std::exchange(previous, fitness));
    }
    for (const auto& tags : split(unsuited, " ")) {
        CAPTURE(tags);
        CHECK_FALSE(FileName{.tags = tags}.fitness(target).has_value());
    }
}

/// For each link: file, address, the start of the hash, size, and whether it is yanked.
Strings describe_links(std::string_view page) {
    Strings lines;
    for (const auto& link : parse_links(replace_all(page, "HASH", std::string(64, 'A')))) {
        lines.push_back(
            fmt::format("{}|{}|{}|{}|{}", link.file, link.href, link.sha256.substr(0, 2), link.size, link.is_yanked));
    }
    return lines;
}

TEST_CASE("a file name gives the project, version, tags and build") {
    for (const auto& [name, expected] : StringMap{
             {"Zope.Interface-7.0-py2.py3-none-any.whl", "zope-interface 7.0 py2.py3-none-any 0"},
             {"torch-2.8.0+cu129-12b-cp312-cp312-win_amd64.whl", "torch 2.8.0+cu129 cp312-cp312-win_amd64 12"},
             {"antlr4-python3-runtime-4.9.3.tar.gz", "antlr4-python3-runtime 4.9.3  0"},
             {"a-1.0-py3-any.whl", ""},
             {"a-1.0-py3-none-any.whl.metadata", ""},
             {"a-1.0-py2.7.egg", ""},
         }) {
        const auto file = FileName::parse(name);
        CHECK((file ? fmt::format("{} {} {} {}", file->project, file->version, file->tags, file->build) : "") ==
              expected);
    }
}

TEST_CASE("wheels rank by their tags") {
    const Platform x86 = Platform::parse("linux-x86_64");
    check_ranking({x86, "3.12.11", false, "2.28"},
                  "cp312-cp312-manylinux_2_28_x86_64 cp312-cp312-manylinux_2_34_x86_64.manylinux_2_27_x86_64 "
                  "cp312-cp312-manylinux2014_x86_64 cp312-cp312-manylinux1_x86_64 cp312-cp312-linux_x86_64 "
                  "cp312-abi3-manylinux_2_17_x86_64 cp38-abi3-manylinux_2_28_x86_64 py3-none-manylinux_2_28_x86_64 "
                  "cp312-none-any py312-none-any py2.py3-none-any",
                  "cp312-cp312-manylinux_2_34_x86_64 cp312-cp312-manylinux_2_28_aarch64 cp311-cp311-linux_x86_64 "
                  "cp312-cp312-musllinux_1_2_x86_64 cp313-abi3-linux_x86_64 pp310-pypy310_pp73-linux_x86_64 "
                  "cp312-cp312-win_amd64 py2-none-any py313-none-any");
    check_ranking({x86, "3.13.5", true, "2.28"}, "cp313-cp313t-linux_x86_64 py3-none-any",
                  "cp313-cp313-linux_x86_64 cp39-abi3-linux_x86_64");
    check_ranking({x86, "3.7.12", false, "2.17"}, "cp37-cp37m-manylinux2014_x86_64 cp37-cp37m-manylinux2010_x86_64",
                  "cp37-cp37-linux_x86_64 cp37-cp37m-manylinux_2_24_x86_64");
    check_ranking({Platform::parse("macos-arm64"), "3.12.11", false, "13.0"},
                  "cp312-cp312-macosx_13_0_universal2 cp312-cp312-macosx_11_0_arm64 "
                  "cp312-cp312-macosx_11_0_universal2 cp312-cp312-macosx_10_13_universal2",
                  "cp312-cp312-macosx_14_0_arm64 cp312-cp312-macosx_11_0_x86_64");
    check_ranking({Platform::parse("windows-x86_64"), "3.12.11"}, "cp312-cp312-win_amd64 py3-none-any",
                  "cp312-cp312-win32 cp312-cp312-win_arm64");
}

TEST_CASE("an HTML page gives its files") {
    CHECK(describe_links(R"(<html><a href="../">up</a> <abbr href="no-1.zip">
        <!-- <a href="no-2.zip"> -->
        <a data-requires-python=">=3.9" href="../a-1.zip#sha256=HASH">a-1.zip</a>
        <A HREF='a-2%2Bcpu.zip?x=1&amp;y=2#md5=00' data-yanked>
        <a
           href=a-3.zip#sha256=short data-yanked="">
        <a href="..%2Fno-3.zip"> <a name=")") == Strings{"a-1.zip|../a-1.zip|aa|0|false",
                                                         "a-2+cpu.zip|a-2%2Bcpu.zip?x=1&y=2||0|true",
                                                         "a-3.zip|a-3.zip||0|true"});
}

TEST_CASE("a link may be written in any way that HTML allows") {
    for (const char* page :
         {R"(<a href="a-1&#43;cpu.zip">)", R"(<a href="a-1&#x2B;cpu.zip">)", R"(<a href = "a-1+cpu.zip">)"}) {
        CAPTURE(page);
        CHECK(describe_links(page) == Strings{"a-1+cpu.zip|a-1+cpu.zip||0|false"});
    }
}

TEST_CASE("a JSON page gives its files") {
    const std::string page = R"( {"files": [
        {"url": "https://example.org/a-1.zip", "hashes": {"sha256": "HASH"}, "size": 5, "yanked": false},
        {"url": "a-2.zip", "hashes": {}, "yanked": true},
        {"url": "a-3.zip", "hashes": {"md5": "00"}, "size": null, "yanked": "broken"},
        {"url": "a-4.exe", "hashes": {}}]})";
    CHECK(describe_links(page) == Strings{"a-1.zip|https://example.org/a-1.zip|aa|5|false", "a-2.zip|a-2.zip||0|true",
                                          "a-3.zip|a-3.zip||0|true"});
}

} // namespace
} // namespace rigup::wheel
