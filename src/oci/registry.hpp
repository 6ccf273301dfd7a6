#pragma once

#include "oci/authorizer.hpp"
#include "oci/blob_cache.hpp"

namespace rigup::oci {

/// One repository of a registry. Every call retries, and is safe from any thread.
class Registry final : public ImageSource {
public:
    Registry(Reference reference, Http& http, const Variables& variables);

    std::string manifest(const std::string& name) override;
    /// Resumes where a cut transfer stopped.
    void read_blob(const Descriptor& blob, const Sink& sink) override;

    const Reference& reference() const { return reference_; }
    /// Fails now, not after a long build, if the registry can't be reached. `mount_sources` are other repositories.
    void prepare_push(const Strings& mount_sources);
    bool has_blob(const Descriptor& blob);
    /// False when the registry wants an upload instead.
    bool mount_blob(const Descriptor& blob, const std::string& from);
    void upload_blob(const Descriptor& blob, const File& content);
    void put_manifest(const std::string& name, const Descriptor& descriptor, const std::string& text);

private:
    const std::string& repository_url();
    Response send_retrying(Request request, const std::string& path);

    Reference reference_;
    Http& http_;
    Authorizer authorizer_;
    std::mutex mutex_;
    std::string repository_url_;
};

} // namespace rigup::oci
