#include "oci/authorizer.hpp"

#include "base/digest.hpp"
#include "base/url.hpp"
#include "oci/json.hpp"

namespace rigup::oci {
namespace {

constexpr size_t largest_token = 256 * kibibyte;
constexpr int most_challenges = 3;

/// `realm="...",service="...",scope="a,b"`
StringMap parameters_of(std::string_view text) {
    StringMap parameters;
    while (text.contains('=')) {
        auto [key, rest] = cut(text, "=");
        const auto [value, after] = cut(rest, consume(rest, "\"") ? "\"" : ",");
        parameters[lowercase(trim(key, ", "))] = value;
        text = after;
    }
    return parameters;
}

std::string basic_header(const Login& login) {
    return "Authorization: Basic " + to_base64(login.user + ":" + login.password);
}

} // namespace

std::string api_host(const Reference& reference) {
    return reference.registry == "index.docker.io" ? "registry-1.docker.io" : reference.registry;
}

void Authorizer::add_scope(const std::string& scope) {
    const std::scoped_lock lock(mutex_);
    if (!std::ranges::contains(scopes_, scope)) {
        scopes_.push_back(scope);
        // The token in hand lacks it, and a registry turns a mount that it may not make into an upload.
        header_ = header_.contains("Bearer") ? "" : header_;
    }
}

bool Authorizer::is_own(std::string_view url) const {
    const std::string origin = origin_of(url);
    const std::string host = api_host(reference_);
    return origin == "https://" + host || origin == "https://" + host + ":443" ||
           (is_loopback(url) && origin == "http://" + host);
}

Error Authorizer::refusal(Error error) const {
    return std::move(error).with_hint(fmt::format(
        "{} `docker login {}` or `podman login`",
        login_ ? "check that your login may do this, or renew it with" : "log in with", reference_.registry));
}

std::string Authorizer::fetch_token(const StringMap& challenge) {
    const std::string realm = value_of(challenge, "realm");
    if (!realm.starts_with("http") || (is_loopback(realm) && !is_loopback("https://" + reference_.registry))) {
        throw Error("{} names no usable token service", reference_.registry);
    }
    // Some registries read only the first scope.
    Strings scopes = split(value_of(challenge, "scope"), " ");
    for (const auto& scope : scopes_) {
        if (!std::ranges::contains(scopes, scope)) {
            scopes.push_back(scope);
        }
    }
    std::string text;
    std::string form = "service=" + percent_encode(value_of(challenge, "service"));
    Request request{.url = realm, .is_for_registry = true, .on_data = [&](std::string_view bytes) {
                        if (text.append(bytes).size() > largest_token) {
                            throw Error("the token service's answer is too large");
                        }
                    }};
    if (login_ && !login_->identity_token.empty()) {
        form += fmt::format("&grant_type=refresh_token&client_id=rigup&refresh_token={}&scope={}",
                            percent_encode(login_->identity_token), percent_encode(join(scopes, " ")));
        request.method = "POST";
        request.headers = {"Content-Type: application/x-www-form-urlencoded"};
        request.body = form;
    } else {
        for (const auto& scope : scopes) {
            form += "&scope=" + percent_encode(scope);
        }
        request.url += (realm.contains('?') ? "&" : "?") + form;
        request.headers = login_ ? Strings{basic_header(*login_)} : Strings();
    }
    try {
        http_.send(request);
    } catch (const HttpError& error) {
        if (error.kind == HttpError::Kind::transient) {
            throw;
        }
        throw refusal(Error("the token service of {} refused", reference_.registry).because(error.what()));
    }
    const Json answer = parse_object(text, "the token service's answer");
    const std::string token = text_member(answer, text_member(answer, "token").empty() ? "access_token" : "token");
    if (token.empty() || token.find_first_of("\r\n") != std::string::npos) {
        throw Error("the token service of {} gave no usable token", reference_.registry);
    }
    return token;
}

void Authorizer::answer(const std::string& challenge) {
    if (!has_sought_login_) {
        login_ = find_login(reference_.registry, reference_.repository, variables_);
        has_sought_login_ = true;
    }
    const auto [scheme, parameters] = cut(challenge, " ");
    if (lowercase(scheme) == "bearer") {
        header_ = "Authorization: Bearer " + fetch_token(parameters_of(parameters));
    } else if (login_) {
        header_ = basic_header(*login_);
    }
    ++answers_;
}

Response Authorizer::send(Request request) {
    request.is_for_registry = true;
    const Strings headers = request.headers;
    for (int challenges = 0;; ++challenges) {
        std::unique_lock lock(mutex_);
        const size_t answers_seen = answers_;
        request.headers = headers;
        if (!header_.empty() && is_own(request.url)) {
            request.headers.push_back(header_);
        }
        lock.unlock();
        try {
            return http_.send(request);
        } catch (const HttpError& error) {
            const bool is_denied = error.response.status == 401 || error.response.status == 403;
            if (!is_denied || !is_own(error.response.url)) {
                throw;
            }
            lock.lock();
            if (challenges == most_challenges || error.response.challenge.empty()) {
                HttpError refused(refusal(error), HttpError::Kind::permanent);
                refused.response = error.response;
                throw HttpError(refused);
            }
            // Another thread may have answered the same challenge meanwhile.
            if (answers_ == answers_seen) {
                answer(error.response.challenge);
            }
        }
    }
}

} // namespace rigup::oci
