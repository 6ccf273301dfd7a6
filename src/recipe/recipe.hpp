#pragma once

#include "base/platform.hpp"
#include "base/request.hpp"

namespace rigup {

using WrittenList = std::vector<Written>;

/// One platform and variant of a recipe, with `extends`, `when` and expressions applied.
/// Addresses are in the form that a lock may hold; `addresses` has the working ones.
struct Recipe {
    struct Cuda {
        /// Empty for no toolkit.
        Written version;
        WrittenList packages;
        WrittenList arch;
        Written from;
    };
    struct Torch {
        /// `latest` when the recipe asks for torch and names no version.
        Written version;
        Written backend;
        Written channel;
        Written from;
        WrittenList companions;
    };
    struct Conda {
        Strings channels;
        WrittenList packages;
    };
    struct Pip {
        WrittenList packages;
        WrittenList constraints;
        std::string index;
        Strings extra_indexes;
        Strings find_links;
        Strings allow_source;
        bool allow_prereleases = false;
    };
    struct Archive {
        Written url;
        std::string sha256;
        uint64_t strip = 0;
        std::string into;
    };
    struct Image {
        std::string prefix = "/opt/rigup";
        StringMap labels;
        std::string user;
        std::string workdir;
    };
    struct Build {
        std::string run;
        /// Empty for the recipe's folder.
        fs::path workdir;
    };

    std::string name;
    Platform platform;
    StringMap variant;
    Written glibc;
    /// Empty for none, and off Linux. A local path is relative to the recipe here, and absolute in `base_reference`.
    Written base;
    std::string base_reference;
    Written python;
    Written gcc;
    Cuda cuda;
    Torch torch;
    Conda conda;
    Pip pip;
    std::vector<Archive> archives;
    bool run_scripts = true;
    /// In written order. `${{ prefix }}` and `${{ env.X }}` are still to be expanded.
    std::vector<std::pair<std::string, std::string>> env;
    StringMap addresses;
    Image image;
    Build build;

    /// The keys that decide what is locked, in a form that ignores their order and layout.
    StringMap lock_inputs() const;
};

} // namespace rigup
