#include "net/connection.hpp"

#include "base/url.hpp"
#include "net/libcurl.hpp"

#include <openssl/ssl.h>
#include <unistd.h>

#include <array>

namespace rigup {
namespace {

constexpr long connect_timeout_seconds = 20;
constexpr long stall_timeout_seconds = 60;
constexpr size_t longest_complaint = 16 * kibibyte;
/// A registry may hash and move gigabytes before it answers.
constexpr long commit_timeout_seconds = 600;

/// Where Debian, RHEL, Fedora, SUSE and Alpine keep them. OpenSSL's own default is in the build environment.
std::string system_certificates() {
    for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",
                             "/etc/ssl/cert.pem", X509_get_default_cert_file()}) {
        if (access(file, R_OK) == 0) {
            return file;
        }
    }
    return "";
}

HttpError transport_error(CURLcode code, std::string_view detail) {
    Error error("{}", detail.empty() ? libcurl().easy_strerror(code) : detail);
    switch (code) {
    case CURLE_FILE_COULDNT_READ_FILE: return {Error("there is no such file"), HttpError::Kind::absent};
    case CURLE_PEER_FAILED_VERIFICATION:
        return {std::move(error).with_hint("SSL_CERT_FILE names the certificates to trust"),
                HttpError::Kind::permanent};
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_TOO_MANY_REDIRECTS: return {std::move(error), HttpError::Kind::permanent};
    default: break;
    }
    HttpError failure(std::move(error), HttpError::Kind::transient);
    failure.timed_out = code == CURLE_OPERATION_TIMEDOUT;
    return failure;
}

} // namespace

TrustStore::TrustStore(const StringMap& variables)
    : file_(value_of(variables, "SSL_CERT_FILE")), folder_(value_of(variables, "SSL_CERT_DIR")) {}

TrustStore::~TrustStore() {
    if (store_ != nullptr) {
        X509_STORE_free(store_);
    }
}

x509_store_st* TrustStore::get() {
    std::call_once(loaded_, [&] {
        store_ = X509_STORE_new();
        X509_STORE_set_flags(store_, X509_V_FLAG_PARTIAL_CHAIN);
        const bool has_file =
            X509_STORE_load_file(store_, (file_.empty() ? system_certificates() : file_).c_str()) == 1;
        if (!folder_.empty()) {
            X509_STORE_load_path(store_, folder_.c_str());
        } else if (!has_file) {
            X509_STORE_free(std::exchange(store_, nullptr));
        }
    });
    if (store_ == nullptr) {
        throw HttpError(file_.empty() ? Error("this system has no certificates to trust")
                                            .with_hint("install ca-certificates, or name a file in SSL_CERT_FILE")
                                      : Error("cannot read certificates from {}, which SSL_CERT_FILE names", file_),
                        HttpError::Kind::permanent);
    }
    return store_;
}

struct Connection::Exchange {
    Connection& connection;
    const Request& request;
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, libcurl().slist_free_all};
    std::array<char, CURL_ERROR_SIZE> detail{};
    bool announced = false;
    bool is_refused = false;
    /// The start of a refusal's body.
    std::string complaint;
    uint64_t supplied = 0;
    /// Exceptions can't pass through libcurl.
    std::exception_ptr failure;

    void announce() {
        if (!std::exchange(announced, true)) {
            const Response response = connection.describe_response();
            is_refused = response.status >= 300 && response.status != 304;
            if (!is_refused && request.on_response) {
                request.on_response(response);
            }
        }
    }

    static size_t receive(const char* bytes, size_t /*one*/, size_t count, void* context) {
        auto& self = *static_cast<Exchange*>(context);
        try {
            self.announce();
            if (self.is_refused) {
                return self.complaint.append(bytes, count).size() < longest_complaint ? count : CURL_WRITEFUNC_ERROR;
            }
            if (self.request.on_data) {
                self.request.on_data({bytes, count});
            }
            return count;
        } catch (...) {
            self.failure = std::current_exception();
            return CURL_WRITEFUNC_ERROR;
        }
    }

    static size_t supply(char* buffer, size_t /*one*/, size_t room, void* context) {
        auto& self = *static_cast<Exchange*>(context);
        try {
            const File* file = self.request.body_file;
            const size_t count = file != nullptr ? file->read_at(self.supplied, buffer, room)
                                                 : self.request.body.copy(buffer, room, self.supplied);
            self.supplied += count;
            return count;
        } catch (...) {
            self.failure = std::current_exception();
            return CURL_READFUNC_ABORT;
        }
    }

    static int rewind(void* context, curl_off_t offset, int /*from_start*/) {
        static_cast<Exchange*>(context)->supplied = offset;
        return CURL_SEEKFUNC_OK;
    }

    static int should_stop(void* context, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                           curl_off_t /*unused*/) {
        return static_cast<Exchange*>(context)->request.stop.stop_requested() ? 1 : 0;
    }

    static CURLcode share_trust(CURL* /*curl*/, void* tls, void* context) {
        auto& self = *static_cast<Exchange*>(context);
        try {
            SSL_CTX_set1_verify_cert_store(static_cast<SSL_CTX*>(tls), self.connection.trust_.get());
            return CURLE_OK;
        } catch (...) {
            self.failure = std::current_exception();
            return CURLE_SSL_CACERT_BADFILE;
        }
    }
};

Connection::Connection(TrustStore& trust, std::string netrc)
    : trust_(trust), netrc_(std::move(netrc)), curl_(libcurl().easy_init()) {}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded libcurl already
Connection::~Connection() {
    libcurl().easy_cleanup(curl_);
}

void Connection::configure(Exchange& exchange, const std::string& user_info) {
    const Request& request = exchange.request;
    libcurl().easy_reset(curl_);
    const auto set = [this](CURLoption option, auto value) { libcurl().easy_setopt(curl_, option, value); };
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "https,http,file");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_REDIR_PROTOCOLS_STR, request.url.starts_with("http:") ? "https,http" : "https");
    set(CURLOPT_USERAGENT, "rigup/" RIGUP_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, request.method == "PUT" ? commit_timeout_seconds : stall_timeout_seconds);
    if (const long patience = request.patience.count(); patience > 0) {
        set(CURLOPT_CONNECTTIMEOUT, patience);
        set(CURLOPT_LOW_SPEED_TIME, patience);
    }
    set(CURLOPT_BUFFERSIZE, request.compressible ? 32L * 1024 : 256L * 1024);
    set(CURLOPT_ERRORBUFFER, exchange.detail.data());
    set(CURLOPT_WRITEFUNCTION, &Exchange::receive);
    set(CURLOPT_WRITEDATA, &exchange);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &Exchange::should_stop);
    set(CURLOPT_XFERINFODATA, &exchange);
    // libcurl's own certificates are in the build environment.
    for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH}) {
        set(option, nullptr);
    }
    set(CURLOPT_SSL_CTX_FUNCTION, &Exchange::share_trust);
    set(CURLOPT_SSL_CTX_DATA, &exchange);
    if (request.method == "HEAD") {
        set(CURLOPT_NOBODY, 1L);
    } else if (request.method != "GET") {
        const uint64_t size = request.body_file != nullptr ? request.body_file->status().size : request.body.size();
        set(CURLOPT_UPLOAD, 1L);
        set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
        set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(size));
        set(CURLOPT_UPLOAD_BUFFERSIZE, 512L * 1024);
        set(CURLOPT_READFUNCTION, &Exchange::supply);
        set(CURLOPT_READDATA, &exchange);
        set(CURLOPT_SEEKFUNCTION, &Exchange::rewind);
        set(CURLOPT_SEEKDATA, &exchange);
        exchange.headers.reset(libcurl().slist_append(nullptr, "Expect:"));
    }
    if (!user_info.empty()) {
        const auto [user, password] = cut(user_info, ":");
        set(CURLOPT_USERNAME, percent_decode(user).c_str());
        set(CURLOPT_PASSWORD, percent_decode(password).c_str());
    } else if (!netrc_.empty()) {
        set(CURLOPT_NETRC, CURL_NETRC_OPTIONAL);
        set(CURLOPT_NETRC_FILE, netrc_.c_str());
    }
    if (request.is_for_registry && is_loopback(request.url)) {
        set(CURLOPT_PROXY, "");
    }
    if (request.compressible) {
        set(CURLOPT_ACCEPT_ENCODING, "");
    }
    if (request.end > 0) {
        set(CURLOPT_RANGE, fmt::format("{}-{}", request.begin, request.end - 1).c_str());
    }
    for (const auto& line : request.headers) {
        exchange.headers.reset(libcurl().slist_append(exchange.headers.release(), line.c_str()));
    }
    set(CURLOPT_HTTPHEADER, exchange.headers.get());
}

Response Connection::send(const Request& request, const std::string& user_info) {
    Exchange exchange{*this, request};
    configure(exchange, user_info);
    const CURLcode code = libcurl().easy_perform(curl_);
    libcurl().easy_setopt(curl_, CURLOPT_ERRORBUFFER, nullptr);
    if (exchange.failure) {
        std::rethrow_exception(exchange.failure);
    }
    if (code != CURLE_OK && !exchange.is_refused) {
        throw transport_error(code, exchange.detail.data());
    }
    exchange.announce();
    if (exchange.is_refused) {
        throw status_error(describe_response(), exchange.complaint);
    }
    return describe_response();
}

std::string Connection::header(const char* name) const {
    curl_header* found = nullptr;
    return libcurl().easy_header(curl_, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

Response Connection::describe_response() const {
    Response response{.location = header("Location"),
                      .challenge = header("WWW-Authenticate"),
                      .etag = header("ETag"),
                      .last_modified = header("Last-Modified")};
    const char* url = nullptr;
    curl_off_t length = -1;
    libcurl().easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &response.status);
    libcurl().easy_getinfo(curl_, CURLINFO_EFFECTIVE_URL, &url);
    libcurl().easy_getinfo(curl_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    response.url = url;
    if (response.status == 206) {
        response.file_size = parse_count(cut(header("Content-Range"), "/").second);
    } else if (length >= 0) {
        response.file_size = length;
    }
    const std::string cache_control = lowercase(header("Cache-Control"));
    for (const auto& directive : split(cache_control, ",")) {
        if (const auto [name, value] = cut(directive, "="); name == "max-age" && !cache_control.contains("no-")) {
            response.fresh_for = std::chrono::seconds(parse_count(value).value_or(0)) -
                                 std::chrono::seconds(parse_count(header("Age")).value_or(0));
        }
    }
    return response;
}

HttpError Connection::status_error(const Response& response, std::string_view body) const {
    const long status = response.status;
    using enum HttpError::Kind;
    // Registries give their reason in JSON.
    const std::string_view reason = cut(cut(cut(body, R"("message")").second, "\"").second, "\"").first;
    // Buckets answer 403 for what they do not have.
    const bool is_absent = status == 404 || status == 410 || status == 403;
    const bool is_transient = status == 408 || status == 425 || status == 429 || status >= 500;
    HttpError error(
        Error("the server answered HTTP {}{}", status, reason.empty() ? "" : fmt::format(": {:?}", reason))
            .with_hint(status == 401 || status == 403 ? "check the credentials in the address or in .netrc" : ""),
        is_absent      ? absent
        : is_transient ? transient
                       : permanent);
    error.response = response;
    curl_off_t seconds = 0;
    libcurl().easy_getinfo(curl_, CURLINFO_RETRY_AFTER, &seconds);
    error.retry_after = std::chrono::seconds(seconds);
    return error;
}

} // namespace rigup
