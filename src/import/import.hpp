#pragma once

#include "base/file.hpp"
#include "base/text.hpp"

namespace rigup::importing {

struct ImportRequest {
    /// A GitHub workflow or an environment.yml.
    fs::path file;
    std::string job;
    StringMap inputs;
    /// Where the recipe will be, since its paths start there. Absolute.
    fs::path recipe_file;
};

struct Imported {
    struct Step {
        enum class Outcome : uint8_t { carried, partly, missing, unneeded };
        int line = 0;
        std::string name;
        Outcome outcome = Outcome::unneeded;
    };
    /// A step, or a part of one, that the recipe does not have.
    struct Omission {
        std::string file;
        int line = 0;
        std::string what;
        std::string why;
        /// Otherwise it may be set-up that the user has to add.
        bool is_unneeded = false;
    };

    /// It loads, and ends with the omissions as comments.
    std::string recipe;
    std::string job;
    size_t variants = 0;
    std::vector<Step> steps;
    std::vector<Omission> omissions;
};

/// Runs nothing, and reads only the file and its repository.
Imported import_recipe(const ImportRequest& request);

} // namespace rigup::importing
