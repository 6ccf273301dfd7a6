#include "oci/registry.hpp"

#include "base/url.hpp"

namespace rigup::oci {

Registry::Registry(Reference reference, Http& http, const Variables& variables)
    : reference_(std::move(reference)), http_(http), authorizer_(reference_, http, variables),
      api_(fmt::format("https://{}/v2/", api_host(reference_))) {
    authorizer_.add_scope(fmt::format("repository:{}:pull", reference_.repository));
}

void Registry::use_plain_http() {
    api_ = fmt::format("http://{}/v2/", api_host(reference_));
    http_.allow_plain_http(api_);
}

/// A registry on loopback may speak plain HTTP, which only asking shows.
void Registry::find_api(std::chrono::seconds patience) {
    const auto ask = [&](const std::string& url) {
        try {
            http_.send({.url = url, .is_for_registry = true, .patience = patience});
        } catch (HttpError& error) {
            // Servers answer 400 to plain HTTP on a TLS port.
            error.kind = error.response.status == 400 ? HttpError::Kind::transient : error.kind;
            if (error.response.status == 0 || error.kind == HttpError::Kind::transient) {
                throw;
            }
        }
        repository_url_ = url + reference_.repository;
    };
    try {
        ask(api_);
    } catch (const HttpError& error) {
        if (!is_loopback(api_) || !api_.starts_with("https:") || error.response.status != 0 || error.timed_out ||
            error.kind != HttpError::Kind::transient) {
            throw;
        }
        ask(replace_all(api_, "https:", "http:"));
    }
}

const std::string& Registry::repository_url() {
    const std::scoped_lock lock(mutex_);
    if (repository_url_.empty()) {
        http_.try_mirrors(
            {api_}, [&](const std::string&) { find_api({}); }, {}, "cannot reach the registry " + reference_.registry);
    }
    return repository_url_;
}

void Registry::probe(std::chrono::seconds patience) {
    try {
        const std::scoped_lock lock(mutex_);
        find_api(patience);
    } catch (const HttpError& error) {
        // One that answers is there, and may only be busy for a moment.
        if (error.response.status == 0 || error.retry_after > patience) {
            throw;
        }
        repository_url();
    }
}

Response Registry::send_retrying(Request request, const std::string& path) {
    Response response;
    http_.try_mirrors(
        {repository_url() + path},
        [&](const std::string& url) {
            request.url = url;
            response = authorizer_.send(request);
        },
        {}, fmt::format("cannot {} {}{}", request.method == "PUT" ? "write" : "read", reference_.repository, path));
    return response;
}

std::string Registry::manifest(const std::string& name) {
    return document("/manifests/" + (name.empty() ? "latest" : name));
}

std::string Registry::document(const std::string& path) {
    std::string text;
    send_retrying({.headers = {fmt::format("Accept: {}, {}, application/vnd.docker.distribution.manifest.v2+json, "
                                           "application/vnd.docker.distribution.manifest.list.v2+json",
                                           manifest_type, index_type)},
                   .on_response = [&](const Response&) { text.clear(); },
                   .on_data =
                       [&](std::string_view bytes) {
                           if (text.append(bytes).size() > largest_document) {
                               throw Error("the manifest is larger than {}", format_bytes(largest_document));
                           }
                       }},
                  path);
    return text;
}

void Registry::read_blob(const Descriptor& blob, const Sink& sink) {
    uint64_t position = 0;
    uint64_t to_skip = 0;
    Request request{.on_response = [&](const Response& response) { to_skip = response.status == 206 ? 0 : position; },
                    .on_data =
                        [&](std::string_view bytes) {
                            const size_t skipped = std::min<uint64_t>(to_skip, bytes.size());
                            to_skip -= skipped;
                            position += bytes.size() - skipped;
                            sink(bytes.substr(skipped));
                        }};
    http_.try_mirrors({blob_url(blob.digest)}, [&](const std::string& url) {
        request.url = url;
        request.begin = position;
        request.end = position > 0 ? blob.size : 0;
        try {
            authorizer_.send(request);
        } catch (HttpError& error) {
            error.made_progress = position > request.begin;
            if (position < blob.size) {
                throw;
            }
        }
    });
}

void Registry::prepare_push(const Strings& mount_sources) {
    authorizer_.add_scope(fmt::format("repository:{}:pull,push", reference_.repository));
    for (const auto& source : mount_sources) {
        authorizer_.add_scope(fmt::format("repository:{}:pull", source));
    }
    repository_url();
}

bool Registry::has_blob(const Descriptor& blob) {
    return exists("/blobs/" + blob.digest, {});
}

bool Registry::has_manifest(const std::string& name) {
    return exists("/manifests/" + name, {fmt::format("Accept: {}", manifest_type)});
}

bool Registry::exists(const std::string& path, const Strings& headers) {
    try {
        send_retrying({.headers = headers, .method = "HEAD"}, path);
        return true;
    } catch (const HttpError& error) {
        if (error.kind == HttpError::Kind::absent) {
            return false;
        }
        throw;
    }
}

bool Registry::mount_blob(const Descriptor& blob, const std::string& from) {
    try {
        const std::string query = fmt::format("?mount={}&from={}", percent_encode(blob.digest), percent_encode(from));
        return authorizer_.send({.url = repository_url() + "/blobs/uploads/" + query, .method = "POST"}).status == 201;
    } catch (const HttpError&) {
        return false;
    }
}

/// One streamed PATCH: registries disagree about chunks. A failed upload starts again.
void Registry::upload_blob(const Descriptor& blob, const File& content) {
    const Strings headers{"Content-Type: application/octet-stream"};
    const auto next_url = [](const Response& response) { return resolve_url(response.url, response.location); };
    const auto upload = [&](const std::string& start) {
        std::string url = next_url(authorizer_.send({.url = start, .method = "POST"}));
        try {
            url =
                next_url(authorizer_.send({.url = url, .headers = headers, .method = "PATCH", .body_file = &content}));
            url += fmt::format("{}digest={}", url.contains('?') ? '&' : '?', percent_encode(blob.digest));
            authorizer_.send({.url = url, .headers = headers, .method = "PUT"});
        } catch (HttpError& error) {
            // The registry has dropped the upload, as it does after a request whose answer was lost.
            if (error.response.status == 404 || error.response.status == 416) {
                error.kind = HttpError::Kind::transient;
            }
            throw;
        }
    };
    http_.try_mirrors({repository_url() + "/blobs/uploads/"}, upload, {}, "cannot upload " + blob.digest);
}

void Registry::put_manifest(const std::string& name, const Descriptor& descriptor, const std::string& text) {
    send_retrying({.headers = {"Content-Type: " + descriptor.media_type}, .method = "PUT", .body = text},
                  "/manifests/" + name);
}

} // namespace rigup::oci
