#include "oci/assemble.hpp"

#include "oci/json.hpp"

#include <fmt/chrono.h>

namespace rigup::oci {

Image assemble_image(const Image& base, const Additions& additions, const BlobCache& blobs) {
    const Json old = parse_object(base.config_text, "the base's config");
    const std::string created = fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(additions.created)));

    Json settings = member(old, "config").is_object() ? old["config"] : Json::object();
    settings["Env"] = Json::array();
    for (const auto& [name, value] : additions.variables) {
        settings["Env"].push_back(fmt::format("{}={}", name, value));
    }
    for (const auto& [name, value] : additions.labels) {
        settings["Labels"][name] = value;
    }
    for (const auto& [key, value] : {std::pair("User", additions.user), std::pair("WorkingDir", additions.workdir)}) {
        if (!value.empty()) {
            settings[key] = value;
        }
    }

    Image image{.layers = base.layers};
    Json diff_ids = member(member(old, "rootfs"), "diff_ids");
    if (diff_ids.size() != base.layers.size()) {
        throw Error("the base's config lists {} layers, and its manifest {}", diff_ids.size(), base.layers.size());
    }
    // Readers pair the history's entries with the layers, so a base without a true one gets blanks.
    Json history = member(old, "history");
    const auto has_layer = [](const Json& step) { return member(step, "empty_layer") != true; };
    if (!history.is_array() || std::cmp_not_equal(std::ranges::count_if(history, has_layer), base.layers.size())) {
        history = Json(base.layers.size(), Json::object());
    }
    for (const auto& layer : additions.layers) {
        image.layers.push_back(layer.blob);
        diff_ids.push_back(layer.diff_id);
        history.push_back({{"created", created}, {"created_by", "rigup"}});
    }

    Json config{{"created", created},
                {"os", "linux"},
                {"architecture", architecture_of(additions.platform)},
                {"config", settings},
                {"rootfs", {{"type", "layers"}, {"diff_ids", diff_ids.is_null() ? Json::array() : diff_ids}}},
                {"history", history}};
    if (old.contains("variant")) {
        config["variant"] = old["variant"];
    }
    image.config_text = config.dump();
    image.config = blobs.add(config_type, image.config_text);

    Json manifest{{"schemaVersion", 2},
                  {"mediaType", manifest_type},
                  {"config", json_of(image.config)},
                  {"layers", Json::array()}};
    for (const auto& layer : image.layers) {
        manifest["layers"].push_back(json_of(layer));
    }
    image.manifest = blobs.add(manifest_type, manifest.dump());
    return image;
}

Publication publish_together(std::vector<Image> images, bool as_index, const BlobCache& blobs) {
    Publication publication{images.front().manifest, std::move(images)};
    if (as_index) {
        Json index{{"schemaVersion", 2}, {"mediaType", index_type}};
        for (const auto& image : publication.images) {
            const Json config = Json::parse(image.config_text);
            Json& entry = index["manifests"].emplace_back(json_of(image.manifest));
            entry["platform"] = {{"os", config["os"]}, {"architecture", config["architecture"]}};
        }
        publication.top = blobs.add(index_type, index.dump());
    }
    return publication;
}

} // namespace rigup::oci
