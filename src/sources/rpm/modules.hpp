#pragma once

// Module streams, by which one repository offers several lines of a program and shows one.
#include "base/request.hpp"
#include "rootfs/system_files.hpp"

#include <set>

namespace rigup::rpm {

/// One version of a stream, built for one context.
struct ModuleBuild {
    /// From a module to the streams of it that will do: any if there are none, and never those that start with `-`.
    using Needs = std::map<std::string, Strings>;

    std::string name;
    std::string stream;
    uint64_t version = 0;
    /// One of these must be met.
    std::vector<Needs> needs;
    /// As `package_key` spells them.
    Strings packages;
    /// The names whose packages from outside the stream are hidden while it is active.
    Strings claimed_names;

    auto fields(this auto& self) {
        return std::tie(self.name, self.stream, self.version, self.needs, self.packages, self.claimed_names);
    }
};

struct Modules {
    std::vector<ModuleBuild> builds;
    std::map<std::string, std::string> default_streams;

    auto fields(this auto& self) { return std::tie(self.builds, self.default_streams); }
};

Modules read_modules(std::string_view yaml);
std::string package_key(std::string_view name, std::string_view version, std::string_view arch);

struct ModuleFilter {
    /// Packages of active streams, and of all streams.
    std::set<std::string> active;
    std::set<std::string> modular;
    /// Outside the active streams, what has or provides one of these names is hidden.
    std::set<std::string> claimed_names;
};

/// Active are the streams that the recipe or the base enables, those that they need, and then the defaults.
ModuleFilter choose_streams(const std::vector<const Modules*>& repositories, const SystemFiles& base,
                            const std::vector<Written>& wanted);

} // namespace rigup::rpm
