#include "oci/attachments.hpp"

#include "oci/json.hpp"

namespace rigup::oci {
namespace {

constexpr const char* empty_config_type = "application/vnd.oci.empty.v1+json";

bool is_an_index(const Json& document) {
    return member(document, "mediaType") == index_type;
}

/// Registries without the API answer in many ways, some with a web page.
bool lists_referrers_itself(const Descriptor& subject, Registry& registry) {
    try {
        const std::string answer = registry.document("/referrers/" + subject.digest);
        return trim(answer).starts_with('{') && parse_object(answer, "the list of referrers").contains("manifests");
    } catch (const HttpError& error) {
        if (error.kind == HttpError::Kind::transient && error.response.status != 501) {
            throw;
        }
        return false;
    }
}

/// Without the API, clients keep the list themselves, as an index under a tag that is named after the subject.
void list_under_fallback_tag(const Descriptor& subject, const Json& referrer, const BlobCache& blobs,
                             Registry& registry) {
    const std::string tag = "sha256-" + hex_of(subject.digest);
    Json index{{"schemaVersion", 2}, {"mediaType", index_type}};
    try {
        index = parse_object(registry.manifest(tag), "the tag " + tag);
    } catch (const HttpError& error) {
        if (error.kind != HttpError::Kind::absent) {
            throw;
        }
    }
    if (!is_an_index(index)) {
        throw Error("the tag {} is taken by something that is no list of attachments", tag);
    }
    Json& listed = index["manifests"];
    if (std::ranges::none_of(listed,
                             [&](const Json& other) { return member(other, "digest") == referrer["digest"]; })) {
        listed.push_back(referrer);
        const std::string text = index.dump();
        registry.put_manifest(tag, blobs.add(index_type, text), text);
    }
}

} // namespace

std::string attach(const Descriptor& subject, const Attachment& attachment, const BlobCache& blobs,
                   Registry& registry) {
    const Descriptor config = blobs.add(empty_config_type, "{}");
    const Descriptor content = blobs.add(attachment.media_type, attachment.text);
    for (const auto& blob : {config, content}) {
        if (!registry.has_blob(blob)) {
            registry.upload_blob(blob, File::read_only(blobs.path_of(blob.digest)));
        }
    }
    // Without a title, `oras pull` writes no file.
    Json layer = json_of(content);
    layer["annotations"]["org.opencontainers.image.title"] = attachment.file_name;
    const std::string text =
        Json{{"schemaVersion", 2},        {"mediaType", manifest_type},     {"artifactType", attachment.media_type},
             {"config", json_of(config)}, {"layers", Json::array({layer})}, {"subject", json_of(subject)}}
            .dump();
    const Descriptor manifest = blobs.add(manifest_type, text);
    registry.put_manifest(manifest.digest, manifest, text);
    if (!lists_referrers_itself(subject, registry)) {
        Json referrer = json_of(manifest);
        referrer["artifactType"] = attachment.media_type;
        list_under_fallback_tag(subject, referrer, blobs, registry);
    }
    return manifest.digest;
}

} // namespace rigup::oci
