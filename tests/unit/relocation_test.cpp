#include "support.hpp"

#include "store/package_writer.hpp"
#include "tree/render.hpp"

namespace rigup {
namespace {

constexpr const char* build_prefix = "/build/placehold_placehold";

/// Through the store, which finds the placeholders, and then the renderer.
std::string relocated(const std::string& content, Relocation relocation, const std::string& prefix) {
    const TemporaryDirectory folder(fs::temp_directory_path());
    std::atomic<size_t> busy = 0;
    PackageWriter writer(std::make_shared<const Artifact>(), folder.path() / "staged", busy);
    MemorySource bytes(content);
    const Entry entry{
        .content = writer.write(bytes, content.size()), .relocation = relocation, .placeholder = build_prefix};
    const StoredPackage stored = writer.commit({{entry}}, folder.path() / "stored");
    return rendered_text({.package = &stored, .entry = &stored.package.entries.front()}, {prefix});
}

/// conda's rule, a byte at a time. In a binary, each C string is padded back to its length.
std::string reference_relocation(std::string_view rest, Relocation relocation, const std::string& prefix) {
    std::string result;
    size_t padding = 0;
    while (!rest.empty()) {
        if (consume(rest, build_prefix)) {
            result += prefix;
            padding += relocation == Relocation::binary ? std::string_view(build_prefix).size() - prefix.size() : 0;
            continue;
        }
        result.append(rest.front() == '\0' ? std::exchange(padding, 0) : 0, '\0').push_back(rest.front());
        rest.remove_prefix(1);
    }
    return result.append(padding, '\0');
}

TEST_CASE("relocation replaces every placeholder, and keeps a binary's length") {
    Dice dice(7);
    const Strings pieces{build_prefix, build_prefix, "/build/placehold", "/lib", ":", "\n", std::string(1, '\0')};
    for (int round = 0; round < 200; ++round) {
        // Every twentieth file is read in several pieces, and most of those are stored outside the pack.
        const std::string content = dice.text(pieces, round % 20 == 0 ? 60'000 : 12);
        const std::string prefix = "/" + std::string(dice.below(std::string_view(build_prefix).size()), 'p');
        CAPTURE(round, prefix);
        const std::string binary = relocated(content, Relocation::binary, prefix);
        REQUIRE(binary.size() == content.size());
        REQUIRE_FALSE(binary.contains(build_prefix));
        REQUIRE((binary == reference_relocation(content, Relocation::binary, prefix)));

        const std::string longer = prefix + prefix;
        REQUIRE(
            (relocated(content, Relocation::text, longer) == reference_relocation(content, Relocation::text, longer)));
    }
}

TEST_CASE("a shebang is rewritten only where the kernel could not take it") {
    const auto script = [](std::string_view program, const std::string& prefix) {
        return relocated(fmt::format("#!{0}/bin/{1}\n{0}", build_prefix, program), Relocation::text, prefix);
    };
    const std::string fits = "/" + std::string(127 - std::string_view("#!//bin/perl").size(), 'p');
    CHECK(script("perl", fits) == "#!" + fits + "/bin/perl\n" + fits);
    CHECK(script("perl", fits + "p") == "#!/usr/bin/env perl\n" + fits + "p");
    CHECK(script("perl -w", "/a b") == "#!/usr/bin/env -S perl -w\n/a b");
    CHECK(script("python3 -E", "/a b") == "#!/bin/sh\n'''exec' \"/a b/bin/python3\" -E \"$0\" \"$@\" #'''\n/a b");
}

} // namespace
} // namespace rigup
