#include "base/platform.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <sys/utsname.h>

#include <array>

namespace rigup {
namespace {

struct KnownPlatform {
    Platform platform;
    std::string_view other_name;
};

constexpr std::array<KnownPlatform, 5> known_platforms{{
    {{"linux-x86_64", Platform::System::linux, "x86_64", "linux-64", "linux-x86_64", "x86_64-linux"}, "linux/amd64"},
    {{"linux-aarch64", Platform::System::linux, "aarch64", "linux-aarch64", "linux-sbsa", "sbsa-linux"}, "linux/arm64"},
    {{"macos-x86_64", Platform::System::macos, "x86_64", "osx-64", "", ""}, "darwin/amd64"},
    {{"macos-arm64", Platform::System::macos, "aarch64", "osx-arm64", "", ""}, "darwin/arm64"},
    {{"windows-x86_64", Platform::System::windows, "x86_64", "win-64", "windows-x86_64", ""}, "windows/amd64"},
}};

} // namespace

Platform Platform::parse(std::string_view text) {
    const std::string wanted = lowercase(trim(text));
    Strings names;
    for (const auto& [platform, other_name] : known_platforms) {
        if (wanted == platform.name || wanted == platform.conda_subdir || wanted == other_name) {
            return platform;
        }
        names.emplace_back(platform.name);
    }
    throw Error("unknown platform `{}`", text).with_hint(suggestion_or_list(text, names));
}

Platform Platform::host() {
    utsname kernel{};
    uname(&kernel);
    return parse(fmt::format("linux-{}", kernel.machine));
}

} // namespace rigup
