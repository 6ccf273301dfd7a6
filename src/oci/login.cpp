#include "oci/login.hpp"

#include "base/digest.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "oci/json.hpp"

namespace rigup::oci {
namespace {

constexpr const char* docker_hub_key = "https://index.docker.io/v1/";

std::vector<fs::path> credential_files(const Variables& variables) {
    const fs::path home = value_of(variables, "HOME");
    const auto folder = [&](std::string_view name, const fs::path& otherwise) {
        return value_of(variables, name).empty() ? otherwise : fs::path(value_of(variables, name));
    };
    return {value_of(variables, "REGISTRY_AUTH_FILE"), folder("DOCKER_CONFIG", home / ".docker") / "config.json",
            folder("XDG_RUNTIME_DIR", "/nonexistent") / "containers/auth.json",
            folder("XDG_CONFIG_HOME", home / ".config") / "containers/auth.json"};
}

/// Keys are a host, a host with a path, or a URL.
std::string scope_of_key(std::string_view key) {
    const bool is_url = consume(key, "https://") || consume(key, "http://");
    const auto [host, path] = cut(key, "/");
    return join_path(host == "docker.io" ? "index.docker.io" : host, is_url ? "" : trim(path, "/"));
}

const Json* entry_for(const Json& table, const std::string& name) {
    for (std::string_view scope = name; !scope.empty() && table.is_object(); scope = parent_of(scope)) {
        for (const auto& [key, entry] : table.items()) {
            if (scope_of_key(key) == scope) {
                return &entry;
            }
        }
    }
    return nullptr;
}

std::optional<Login> ask_helper(const std::string& helper, const std::string& registry, const Variables& variables) {
    const std::string program = "docker-credential-" + helper;
    const Outcome outcome = run_command({.arguments = {program, "get"},
                                         .variables = variables,
                                         .input = registry == "index.docker.io" ? docker_hub_key : registry});
    if (outcome.status != 0) {
        if (lowercase(outcome.output + outcome.errors).contains("credentials not found")) {
            return std::nullopt;
        }
        throw Error("{} failed with status {}", program, outcome.status).with_hint("run it yourself to see why");
    }
    const Json answer = parse_object(outcome.output, "the answer of " + program);
    const std::string user = text_member(answer, "Username");
    const std::string secret = text_member(answer, "Secret");
    return user == "<token>" ? Login{.identity_token = secret} : Login{user, secret};
}

std::optional<Login> login_in(const fs::path& file, const std::string& registry, const std::string& repository,
                              const Variables& variables) {
    const Json settings = parse_object(read_file(file, largest_document), file.string());
    const Json* own_helper = entry_for(member(settings, "credHelpers"), registry);
    const std::string helper =
        own_helper != nullptr ? own_helper->get<std::string>() : text_member(settings, "credsStore");
    if (auto login = helper.empty() ? std::nullopt : ask_helper(helper, registry, variables)) {
        return login;
    }
    const Json* entry = entry_for(member(settings, "auths"), join_path(registry, repository));
    if (entry == nullptr) {
        return std::nullopt;
    }
    Login login{text_member(*entry, "username"), text_member(*entry, "password"), text_member(*entry, "identitytoken")};
    if (const std::string pair = from_base64(text_member(*entry, "auth")); !pair.empty()) {
        std::tie(login.user, login.password) = cut(pair, ":");
    }
    return login.user.empty() && login.identity_token.empty() ? std::nullopt : std::optional(login);
}

} // namespace

std::optional<Login> find_login(const std::string& registry, const std::string& repository,
                                const Variables& variables) {
    for (const auto& file : credential_files(variables)) {
        std::error_code unreadable;
        if (auto login = fs::is_regular_file(file, unreadable) ? login_in(file, registry, repository, variables)
                                                               : std::nullopt) {
            return login;
        }
    }
    return std::nullopt;
}

} // namespace rigup::oci
