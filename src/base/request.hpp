#pragma once

#include "base/location.hpp"
#include "base/yaml.hpp"

namespace rigup {

/// A value of the recipe, with what a message needs to point at it.
struct Written {
    std::string text;
    /// Such as `cuda.version`.
    std::string key;
    Origin origin;

    explicit operator bool() const { return !text.empty(); }
    /// "`python: 3.12` (rigup.yaml:1)".
    std::string describe() const {
        return fmt::format("`{}: {}`{}", key, text, origin.file ? " (" + origin.describe() + ")" : "");
    }
};

/// A package in its source's own notation, and the part of the recipe that wants it.
struct Wanted {
    std::string spec;
    Written reason;
};

/// Components from one of NVIDIA's redist manifests.
struct RedistRequest {
    struct Component {
        /// The first of these that the manifest has.
        Strings names;
        /// Only what was asked for by name must exist.
        bool is_required = false;
        /// Empty for what only another component needs.
        Written reason;
        /// The names of each component that this one needs.
        std::vector<Strings> needs;
    };
    std::string product;
    /// A range of versions; the newest manifest in it that has the components is used.
    std::string versions;
    Strings known_labels;
    /// Such as `cuda12`, for products that have a build for each.
    std::string cuda_variant;
    std::vector<Component> components;
    Written reason;
};

enum class PackageFormat : uint8_t { deb, rpm };

/// An apt or dnf repository.
struct Repository {
    /// A source's name, perhaps with a path, or an address. Empty `suite` and `components` make a flat one for apt.
    Location location;
    /// Other places that have the same files.
    std::vector<Location> mirrors;
    std::string suite;
    Strings components;
    /// Files of the keys that may sign it.
    std::vector<Location> keys;
    /// As apt counts: the higher wins, whatever the versions.
    int priority = 500;
    bool is_unsigned = false;
    /// dnf's `module_hotfixes`.
    bool ignores_modules = false;
    /// Empty for the base's own.
    Written reason;
};

/// To dnf the lower number wins, and 99 is the default.
constexpr int priority_from_dnf(int priority) {
    return 599 - priority;
}

/// Runs `work`, which interprets what was written at `origin`, and puts that place before any error.
template <class Work>
decltype(auto) at_origin(const Origin& origin, Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (Error& error) {
        if (origin.file) {
            error.prepend(origin.describe() + ": ");
        }
        throw;
    }
}

} // namespace rigup
