#include "support.hpp"

#include "base/archive_reader.hpp"
#include "base/inflate.hpp"
#include "base/zip.hpp"
#include "store/package_writer.hpp"

namespace rigup {
namespace {

constexpr uint64_t zip_hash_limit = 100;

/// Has the sizes in its local headers, which make_zip leaves to the end, so it is unpacked as it arrives.
std::string make_streamable_zip(const StringMap& files) {
    const auto number = [](uint64_t value, size_t size) {
        std::string bytes;
        for (; bytes.size() < size; value >>= 8U) {
            bytes += static_cast<char>(value);
        }
        return bytes;
    };
    std::string members;
    std::string directory;
    for (const auto& [name, content] : files) {
        const std::string common = number(0, 10) + number(update_crc32(0, content), 4) + number(content.size(), 4) +
                                   number(content.size(), 4) + number(name.size(), 2) + number(0, 2);
        directory +=
            fmt::format("PK\1\2{}{}{}{}{}", number(0, 2), common, number(0, 10), number(members.size(), 4), name);
        members += fmt::format("PK\3\4{}{}{}", common, name, content);
    }
    return members + directory + "PK\5\6" + number(0, 4) + number(files.size(), 2) + number(files.size(), 2) +
           number(directory.size(), 4) + number(members.size(), 4) + number(0, 2);
}

StringMap unzipped(std::string_view zip, Dice& dice) {
    const TemporaryDirectory folder(fs::temp_directory_path());
    std::atomic<size_t> busy = 0;
    PackageWriter sink(std::make_shared<const Artifact>(), folder.path() / "staged", busy);
    ChoppedSource source(zip, 1 + dice.below(zip.size() + 1), dice);
    StringMap files;
    for (const auto& entry : unpack_zip(source, sink, zip_hash_limit)) {
        const std::string& content = files[entry.path] = sink.read_text(entry.content);
        REQUIRE(entry.sha256 == (content.size() <= zip_hash_limit ? sha256_of(content) : ""));
    }
    return files;
}

TEST_CASE("a zip unpacks to the files that it was made from") {
    Dice dice(11);
    for (int round = 0; round < 40; ++round) {
        StringMap files;
        for (size_t left = dice.below(6); left > 0; --left) {
            const std::string name = dice.text({"a/", "b c/"}, 2) + std::to_string(left);
            files[name] = left % 2 == 0 ? dice.bytes(dice.below(round % 10 == 0 ? mebibyte : 200))
                                        : dice.text({"PK\1\2", "PK\3\4", "PK\5\6", "text"}, 50);
        }
        CAPTURE(round);
        REQUIRE((unzipped(make_zip(files), dice) == files));
        REQUIRE((unzipped(make_streamable_zip(files), dice) == files));
    }
}

TEST_CASE("a damaged zip is refused, or gives the right contents") {
    Dice dice(12);
    const StringMap files{{"a", "the first file, the first file"}, {"b", "the second"}};
    for (const auto& zip : {make_zip(files), make_streamable_zip(files)}) {
        for (size_t at = 0; at < zip.size(); ++at) {
            CAPTURE(zip.size(), at);
            std::string flipped = zip;
            flipped[at] = static_cast<char>(~flipped[at]);
            // Nothing in a zip guards its names.
            for (const auto& [name, content] :
                 unless_refused([&] { return unzipped(flipped, dice); }).value_or(files)) {
                REQUIRE((content == files.at("a") || content == files.at("b")));
            }
            // The last two bytes are only the length of the comment.
            if (at + 2 < zip.size()) {
                REQUIRE_THROWS_AS(unzipped(zip.substr(0, at), dice), Error);
            }
        }
    }
}

TEST_CASE("a zip's names can't leave the root") {
    Dice dice(13);
    for (const char* name : {"../a", "a/../../b", "/a"}) {
        CAPTURE(name);
        CHECK_THROWS_AS(unzipped(make_streamable_zip({{name, "text"}}), dice), Error);
    }
}

} // namespace
} // namespace rigup
