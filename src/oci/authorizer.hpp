#pragma once

#include "net/http.hpp"
#include "oci/login.hpp"
#include "oci/reference.hpp"

namespace rigup::oci {

/// Answers one registry's challenges, basic and bearer, whenever they come. Safe from any thread.
class Authorizer : Immovable {
public:
    Authorizer(Reference reference, Http& http, const Variables& variables)
        : reference_(std::move(reference)), http_(http), variables_(variables) {}

    /// Such as `repository:NAME:pull`; asked for with every token from now on.
    void add_scope(const std::string& scope);
    /// Credentials go to the registry's own address and to its token service, and nowhere else.
    Response send(Request request);

private:
    bool is_own(std::string_view url) const;
    void answer(const std::string& challenge);
    std::string fetch_token(const StringMap& challenge);
    Error refusal(Error error) const;

    Reference reference_;
    Http& http_;
    const Variables& variables_;
    std::mutex mutex_;
    Strings scopes_;
    bool has_sought_login_ = false;
    std::optional<Login> login_;
    std::string header_;
    size_t answers_ = 0;
};

/// The server that has the registry's API.
std::string api_host(const Reference& reference);

} // namespace rigup::oci
