#pragma once

#include "base/digest.hpp"
#include "base/file.hpp"

#include <msgpack.hpp>

#include <cstring>
#include <optional>

// rigup's own records on disk: MessagePack followed by its checksum. A struct is the array of its `fields()`,
// so a field added at the end leaves older files readable.

namespace rigup {

template <class T>
concept HasFields = requires(T value) { value.fields(); };

} // namespace rigup

namespace msgpack {
MSGPACK_API_VERSION_NAMESPACE(MSGPACK_DEFAULT_API_NS) {
    namespace adaptor {

    template <rigup::HasFields T>
    struct pack<T> {
        template <class Stream>
        packer<Stream>& operator()(packer<Stream>& out, const T& value) const {
            return out.pack(value.fields());
        }
    };

    template <rigup::HasFields T>
    struct convert<T> {
        const msgpack::object& operator()(const msgpack::object& in, T& value) const {
            auto fields = value.fields();
            in.convert(fields);
            return in;
        }
    };

    template <class T>
        requires std::is_scoped_enum_v<T>
    struct pack<T> {
        template <class Stream>
        packer<Stream>& operator()(packer<Stream>& out, T value) const {
            return out.pack(std::to_underlying(value));
        }
    };

    template <class T>
        requires std::is_scoped_enum_v<T>
    struct convert<T> {
        const msgpack::object& operator()(const msgpack::object& in, T& value) const {
            value = static_cast<T>(in.as<std::underlying_type_t<T>>());
            return in;
        }
    };

    } // namespace adaptor
}
} // namespace msgpack

namespace rigup {

/// The strings in the result point into `bytes`.
inline msgpack::object_handle unpack_message(std::string_view bytes) {
    const size_t most = bytes.size();
    return msgpack::unpack(
        bytes.data(), bytes.size(), [](msgpack::type::object_type, size_t, void*) { return true; }, nullptr,
        msgpack::unpack_limit(most, most, most, most, most, 32));
}

template <class T>
void save_record(const fs::path& path, const T& value) {
    msgpack::sbuffer buffer;
    msgpack::pack(buffer, value);
    const uint64_t checksum = checksum_of({buffer.data(), buffer.size()});
    buffer.write(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
    write_file(path, {buffer.data(), buffer.size()});
}

/// Nothing when the file is absent or damaged.
template <class T>
std::optional<T> load_record(const fs::path& path) {
    uint64_t checksum = 0;
    const std::string file = status_of(path) ? read_file(path) : "";
    if (file.size() <= sizeof(checksum)) {
        return std::nullopt;
    }
    const std::string_view body(file.data(), file.size() - sizeof(checksum));
    std::memcpy(&checksum, body.end(), sizeof(checksum));
    if (checksum != checksum_of(body)) {
        return std::nullopt;
    }
    T value{};
    unpack_message(body)->convert(value);
    return value;
}

} // namespace rigup
