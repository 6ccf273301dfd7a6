#pragma once

#include "base/error.hpp"
#include "oci/image.hpp"
#include "oci/reference.hpp"

#include <nlohmann/json.hpp>

namespace rigup::oci {

/// Its keys are sorted, so equal documents have equal bytes.
using Json = nlohmann::json;

/// The message never quotes the text, which may hold a secret.
inline Json parse_object(std::string_view text, std::string_view what) {
    const auto is_shallow = [](int depth, Json::parse_event_t, const Json&) { return depth < 64; };
    Json json = Json::parse(text, is_shallow, false);
    if (!json.is_object()) {
        throw Error("{} is not valid JSON", what);
    }
    return json;
}

/// A member, or null: Go writes null for what is empty.
inline const Json& member(const Json& object, std::string_view key) {
    static const Json null;
    const auto found = object.find(key);
    return found == object.end() ? null : *found;
}

inline std::string text_member(const Json& object, std::string_view key) {
    return member(object, key).is_string() ? member(object, key).get<std::string>() : "";
}

inline Json json_of(const Descriptor& descriptor) {
    return {{"mediaType", descriptor.media_type}, {"digest", descriptor.digest}, {"size", descriptor.size}};
}

inline Descriptor descriptor_in(const Json& json) {
    return {text_member(json, "mediaType"), "sha256:" + hex_of(text_member(json, "digest")), json.at("size")};
}

} // namespace rigup::oci
