#pragma once

#include "cli/session.hpp"
#include "handoff/checkout.hpp"

// Repeats a command line elsewhere, without what may be secret.

namespace rigup::cli {

/// For a shell.
std::string quoted_if_needed(const std::string& word);

/// Whether a value of --set is a version or the like, which holds no credential.
bool is_public_override(std::string_view assignment);

/// -f, --lockfile, --set and --engine as they were given; `...` stands for each value that is not public.
Strings recipe_words(const Arguments& arguments);

/// A shell command that runs this build again, from the top of another checkout.
std::string reproducing_command(Session& session, const Arguments& arguments, const Checkout& checkout);

} // namespace rigup::cli
