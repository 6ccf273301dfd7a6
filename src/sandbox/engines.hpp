#pragma once

#include "sandbox/sandbox.hpp"

// Each fails if its engine does not work on this machine.

namespace rigup {

std::unique_ptr<Sandbox> open_bubblewrap(const fs::path& program, BaseImage& base);
/// podman or docker.
std::unique_ptr<Sandbox> open_container_engine(const std::string& program, BaseImage& base, const Cache& cache,
                                               const Variables& host);

} // namespace rigup
