#pragma once

#include "base/machine.hpp"

namespace rigup::oci {

struct Login {
    std::string user;
    std::string password;
    /// Exchanged for access tokens by OAuth, in place of a password.
    std::string identity_token;
};

/// From podman's and Docker's credential files, and the helpers that they name.
std::optional<Login> find_login(const std::string& registry, const std::string& repository, const Variables& variables);

} // namespace rigup::oci
