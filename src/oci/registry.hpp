#pragma once

#include "oci/authorizer.hpp"
#include "oci/blob_cache.hpp"

namespace rigup::oci {

/// One repository of a registry. Every call retries, and is safe from any thread.
class Registry final : public ImageSource {
public:
    Registry(Reference reference, Http& http, const Variables& variables);

    std::string manifest(const std::string& name) override;
    /// A manifest or an index at a path under the repository, such as `/referrers/DIGEST`.
    std::string document(const std::string& path);
    /// Resumes where a cut transfer stopped.
    void read_blob(const Descriptor& blob, const Sink& sink) override;

    const Reference& reference() const { return reference_; }
    /// Before the first request. No login is sent this way, except to loopback.
    void use_plain_http();
    /// Fails unless the registry answers at the first try, within `patience`.
    void probe(std::chrono::seconds patience);
    std::string blob_url(const std::string& digest) { return repository_url() + "/blobs/" + digest; }
    /// One try, with the login.
    Response send(const Request& request) { return authorizer_.send(request); }

    /// Fails now, not after a long build, if the registry can't be reached. `mount_sources` are other repositories.
    void prepare_push(const Strings& mount_sources);
    bool has_blob(const Descriptor& blob);
    bool has_manifest(const std::string& name);
    /// False when the registry wants an upload instead.
    bool mount_blob(const Descriptor& blob, const std::string& from);
    void upload_blob(const Descriptor& blob, const File& content);
    void put_manifest(const std::string& name, const Descriptor& descriptor, const std::string& text);

private:
    void find_api(std::chrono::seconds patience);
    bool exists(const std::string& path, const Strings& headers);
    const std::string& repository_url();
    Response send_retrying(Request request, const std::string& path);

    Reference reference_;
    Http& http_;
    Authorizer authorizer_;
    std::string api_;
    std::mutex mutex_;
    std::string repository_url_;
};

} // namespace rigup::oci
