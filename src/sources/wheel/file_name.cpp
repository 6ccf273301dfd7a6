#include "sources/wheel/file_name.hpp"

#include "base/version.hpp"
#include "lock/queries.hpp"

#include <fmt/format.h>

namespace rigup::wheel {
namespace {

constexpr int64_t unsuited = -1;

/// Such as manylinux_2_28_x86_64: newer systems rank higher, up to the target's.
int64_t versioned_platform_fitness(std::string_view rest, const Strings& processors, const Version& newest) {
    const auto [major, after_major] = cut(rest, "_");
    const auto [minor, processor] = cut(after_major, "_");
    const auto version = Version::try_parse(fmt::format("{}.{}", major, minor));
    const auto found = std::ranges::find(processors, processor);
    if (!version || *version > newest || found == processors.end()) {
        return unsuited;
    }
    return static_cast<int64_t>(((version->number(0) * 100) + version->number(1)) * 10) + (processors.end() - found);
}

int64_t platform_fitness(std::string tag, const Target& target) {
    const std::string processor(target.platform.processor);
    for (const auto& [old_name, name] :
         {std::pair("manylinux1_", "manylinux_2_5_"), std::pair("manylinux2010_", "manylinux_2_12_"),
          std::pair("manylinux2014_", "manylinux_2_17_")}) {
        tag = replace_all(tag, old_name, name);
    }
    std::string_view rest = tag;
    if (tag == "any") {
        return 0;
    }
    switch (target.platform.system) {
    case Platform::System::linux:
        return consume(rest, "manylinux_")
                   ? versioned_platform_fitness(rest, {processor}, Version(target.system_version))
               : tag == "linux_" + processor ? 1
                                             : unsuited;
    case Platform::System::macos:
        return consume(rest, "macosx_")
                   ? versioned_platform_fitness(rest,
                                                processor == "x86_64"
                                                    ? Strings{"x86_64", "intel", "universal2", "universal"}
                                                    : Strings{"arm64", "universal2"},
                                                Version(target.system_version))
                   : unsuited;
    case Platform::System::windows: return tag == "win_amd64" ? 1 : unsuited;
    }
    return unsuited;
}

int64_t interpreter_fitness(std::string_view python, std::string_view abi, const Target& target) {
    const auto own_minor = static_cast<int64_t>(Version(target.python).number(1));
    const bool is_cpython = consume(python, "cp3");
    if (!is_cpython && !consume(python, "py3")) {
        return unsuited;
    }
    const auto minor = static_cast<int64_t>(parse_count(python).value_or(python.empty() ? 0 : 999));
    if (minor > own_minor) {
        return unsuited;
    }
    if (!is_cpython) {
        // py3 comes second only to the interpreter's own version.
        return abi != "none" ? unsuited : python.empty() ? (2 * own_minor) - 1 : 2 * minor;
    }
    if (abi == (target.is_free_threaded ? "abi3t" : "abi3")) {
        return 200 + minor;
    }
    const std::string own_abi = fmt::format("cp3{}{}", own_minor,
                                            target.is_free_threaded ? "t"
                                            : own_minor < 8         ? "m"
                                                                    : "");
    return minor != own_minor ? unsuited : abi == own_abi ? 300 : abi == "none" ? 100 : unsuited;
}

} // namespace

std::optional<FileName> FileName::parse(std::string_view name) {
    for (const std::string_view extension : {".tar.gz", ".zip", ".tar.bz2", ".tgz"}) {
        if (const size_t dash = name.rfind('-'); name.ends_with(extension) && dash != std::string_view::npos) {
            return FileName{normalized_name(name.substr(0, dash)),
                            std::string(name.substr(dash + 1, name.size() - extension.size() - dash - 1))};
        }
    }
    const Strings parts = name.ends_with(".whl") ? split(name.substr(0, name.size() - 4), "-") : Strings();
    if (parts.size() != 5 && parts.size() != 6) {
        return std::nullopt;
    }
    const std::string build = parts.size() == 6 ? parts[2] : "";
    return FileName{normalized_name(parts[0]), parts[1], join({parts.end() - 3, parts.end()}, "-"),
                    parse_count(build.substr(0, build.find_first_not_of("0123456789"))).value_or(0)};
}

std::optional<int64_t> FileName::fitness(const Target& target) const {
    const Strings parts = split(lowercase(tags), "-");
    if (parts.size() != 3) {
        return std::nullopt;
    }
    int64_t interpreter = unsuited;
    for (const auto& python : split(parts[0], ".")) {
        for (const auto& abi : split(parts[1], ".")) {
            interpreter = std::max(interpreter, interpreter_fitness(python, abi, target));
        }
    }
    int64_t platform = unsuited;
    for (const auto& tag : interpreter == unsuited ? Strings() : split(parts[2], ".")) {
        platform = std::max(platform, platform_fitness(tag, target));
    }
    if (platform == unsuited) {
        return std::nullopt;
    }
    // Any wheel for the platform comes before any pure one.
    return ((platform > 0 ? 1000 : 0) + interpreter) * 100'000 + platform;
}

} // namespace rigup::wheel
