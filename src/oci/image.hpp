#pragma once

#include "base/platform.hpp"
#include "base/stream.hpp"
#include "base/text.hpp"

namespace rigup::oci {

inline constexpr const char* manifest_type = "application/vnd.oci.image.manifest.v1+json";
inline constexpr const char* index_type = "application/vnd.oci.image.index.v1+json";
inline constexpr const char* config_type = "application/vnd.oci.image.config.v1+json";
inline constexpr const char* layer_type = "application/vnd.oci.image.layer.v1.tar";
inline constexpr const char* tag_annotation = "org.opencontainers.image.ref.name";
/// Of a manifest, an index or a config.
inline constexpr uint64_t largest_document = 16 * mebibyte;

struct Descriptor {
    std::string media_type;
    std::string digest;
    uint64_t size = 0;

    auto fields(this auto& self) { return std::tie(self.media_type, self.digest, self.size); }
};

/// Something that images can be read from. Nothing that it gives is trusted until its digest is checked.
class ImageSource : Immovable {
public:
    virtual ~ImageSource() = default;
    /// A manifest or an index, by digest or by tag. An empty tag means the usual one.
    virtual std::string manifest(const std::string& name) = 0;
    virtual void read_blob(const Descriptor& blob, const Sink& sink) = 0;
};

/// One platform's image, all of whose documents are in the blob cache.
struct Image {
    Descriptor manifest;
    Descriptor config;
    std::vector<Descriptor> layers;
    /// JSON.
    std::string config_text = "{}";

    StringMap variables() const;
};

/// What goes to a layout or a registry.
struct Publication {
    /// The one image's manifest, or an index of all.
    Descriptor top;
    std::vector<Image> images;

    /// The layers and configs, each once, the biggest first.
    std::vector<Descriptor> blobs() const;
};

/// amd64 or arm64.
std::string_view architecture_of(const Platform& platform);

} // namespace rigup::oci
