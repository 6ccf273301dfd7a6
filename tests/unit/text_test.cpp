#include "support.hpp"

#include "base/process.hpp"
#include "base/url.hpp"

namespace rigup {
namespace {

TEST_CASE("sh reads a quoted word as the text that it was") {
    Dice dice(14);
    std::string script = "printf '%s\\0'";
    std::string expected;
    for (int round = 0; round < 500; ++round) {
        const std::string word = dice.text(
            {"'", "'", "\"", "\\", "$x", "$(:)", "`", " ", "\t", "\n", "*", "~", "#", ";", "&", "é", "\xFF", "a"}, 6);
        script += " " + shell_quote(word);
        expected += word + '\0';
    }
    const Outcome outcome = run_command({{"sh", "-c", script}});
    CHECK(outcome.errors.empty());
    CHECK(outcome.output == expected);
}

TEST_CASE("a URL is parted from its credentials") {
    struct Case {
        std::string_view url;
        std::string_view user_info;
        std::string_view clean;
    };
    for (const auto& [url, user_info, clean] : std::initializer_list<Case>{
             {"https://example.org/a", "", "https://example.org/a"},
             {"https://me:secret@example.org:8443/a", "me:secret", "https://example.org:8443/a"},
             {"https://me@home:p@ss@example.org", "me@home:p@ss", "https://example.org"},
             {"https://token@[::1]:80/a", "token", "https://[::1]:80/a"},
             {"https://example.org/tool@1.2?by=a@b", "", "https://example.org/tool@1.2?by=a@b"},
             {"https://example.org/t/secret/channel", "", "https://example.org/channel"},
             {"https://example.org/a/t/b", "", "https://example.org/a/t/b"},
             {"file:///t/folder/a", "", "file:///t/folder/a"},
         }) {
        CAPTURE(url);
        CHECK(user_info_of(url) == user_info);
        CHECK(without_credentials(url) == clean);
        CHECK(origin_of(url) == origin_of(clean));
    }
}

TEST_CASE("only the host decides whether a URL is on loopback") {
    for (const char* host : {"localhost", "LocalHost:80", "127.0.0.1", "me:secret@127.1.2.3:80", "[::1]:80"}) {
        CAPTURE(host);
        CHECK(is_loopback(fmt::format("http://{}/a", host)));
    }
    for (const char* host : {"localhost.example.org", "127.0.0.1.example.org", "localhost:80@example.org",
                             "example.org/@localhost", "example.org#@localhost", "[::11]"}) {
        CAPTURE(host);
        CHECK_FALSE(is_loopback(fmt::format("http://{}/a", host)));
    }
}

TEST_CASE("any file name survives a file URL") {
    Dice dice(15);
    for (int round = 0; round < 500; ++round) {
        const std::string name = replace_all(dice.bytes(dice.below(20)), "/", "%2F");
        REQUIRE(file_name_of(file_url("/a folder/" + name)) == name);
    }
}

} // namespace
} // namespace rigup
