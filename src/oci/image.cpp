#include "oci/image.hpp"

#include "oci/json.hpp"

namespace rigup::oci {

StringMap Image::variables() const {
    StringMap found;
    const Json document = parse_object(config_text, "the image's config");
    for (const auto& line : member(member(document, "config"), "Env")) {
        const auto [name, value] = cut(line.get_ref<const std::string&>(), "=");
        found[std::string(name)] = value;
    }
    return found;
}

std::vector<Descriptor> Publication::blobs() const {
    std::vector<Descriptor> all;
    for (const auto& image : images) {
        all.append_range(image.layers);
        all.push_back(image.config);
    }
    std::ranges::sort(all, std::greater(), [](const Descriptor& blob) { return std::tie(blob.size, blob.digest); });
    all.erase(std::ranges::unique(all, {}, &Descriptor::digest).begin(), all.end());
    return all;
}

std::string_view architecture_of(const Platform& platform) {
    return platform.processor == "x86_64" ? "amd64" : "arm64";
}

} // namespace rigup::oci
