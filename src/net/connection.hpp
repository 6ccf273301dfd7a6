#pragma once

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

#include <chrono>
#include <mutex>
#include <stop_token>

struct x509_store_st;

namespace rigup {

struct Response {
    long status = 0;
    /// After redirects.
    std::string url;
    /// Of the whole file, also in a reply to a range.
    std::optional<uint64_t> file_size;
    /// The Location and WWW-Authenticate headers.
    std::string location;
    std::string challenge;
    std::string etag;
    std::string last_modified;
    std::chrono::seconds fresh_for{0};
};

/// A failed request, and what may be done about it.
class HttpError : public Error {
public:
    enum class Kind : uint8_t { transient, permanent, absent };
    HttpError(Error error, Kind failure) : Error(std::move(error)), kind(failure) {}

    Kind kind;
    /// With status 0 when the server did not answer.
    Response response;
    std::chrono::seconds retry_after{0};
    /// The next try resumes further on, so this one does not count.
    bool made_progress = false;
    bool timed_out = false;
};

struct Request {
    std::string url;
    Strings headers;
    /// The bytes [begin, end), unless `end` is 0.
    uint64_t begin = 0;
    uint64_t end = 0;
    std::string method = "GET";
    /// What is sent: the text, or the whole file.
    std::string_view body;
    const File* body_file = nullptr;
    /// Lets the server compress the body for the way.
    bool compressible = false;
    /// Reaches loopback without the proxy, as container tools do.
    bool is_for_registry = false;
    /// If not 0, how long connecting may take, and the transfer may stall.
    std::chrono::seconds patience{0};
    std::stop_token stop;
    /// Called before the first bytes of a successful reply.
    std::function<void(const Response&)> on_response;
    Sink on_data;
};

/// One try of a request.
using Sender = std::function<Response(const Request&)>;

/// The certificates that all connections trust. Parsing them takes longer than a handshake, so it happens once.
class TrustStore : Immovable {
public:
    explicit TrustStore(const StringMap& variables);
    ~TrustStore();
    x509_store_st* get();

private:
    std::string file_;
    std::string folder_;
    std::once_flag loaded_;
    x509_store_st* store_ = nullptr;
};

/// One libcurl handle, which keeps its connections open between requests.
class Connection : Immovable {
public:
    Connection(TrustStore& trust, std::string netrc);
    ~Connection();

    /// One try. Throws HttpError for anything but success or 304. `user_info` is `user:password` or empty.
    Response send(const Request& request, const std::string& user_info);

private:
    struct Exchange;
    void configure(Exchange& exchange, const std::string& user_info);
    Response describe_response() const;
    std::string header(const char* name) const;
    HttpError status_error(const Response& response, std::string_view body) const;

    TrustStore& trust_;
    std::string netrc_;
    void* curl_;
};

} // namespace rigup
