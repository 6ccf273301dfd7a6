#pragma once

#include "cli/output.hpp"
#include "cli/session.hpp"

namespace rigup::cli {

std::vector<Option> kubernetes_options();

/// An Indexed Job whose pods each build one of the chosen variants. A Job has one kind of node, so several Linux
/// platforms give a List of Jobs.
Json kubernetes_jobs(Session& session, const Arguments& arguments);

} // namespace rigup::cli
