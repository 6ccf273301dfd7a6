#include "base/record_file.hpp"
#include "base/zstd.hpp"
#include "sources/conda/subdir_index.hpp"

#include <span>
#include <unordered_map>

namespace rigup::conda {
namespace {

constexpr uint64_t largest_shard = 256 * mebibyte;

std::span<const msgpack::object_kv> pairs_of(const msgpack::object& object) {
    return object.type == msgpack::type::MAP ? std::span(object.via.map.ptr, object.via.map.size)
                                             : std::span<const msgpack::object_kv>();
}

std::string_view text_of(const msgpack::object& object) {
    return object.type == msgpack::type::STR ? std::string_view(object.via.str.ptr, object.via.str.size) : "";
}

/// Writers give a digest as bytes, as a list of bytes, or in hexadecimal.
std::string digest_of(const msgpack::object& object) {
    if (object.type == msgpack::type::ARRAY) {
        const auto bytes = object.as<std::vector<uint16_t>>();
        return to_hex(std::string(bytes.begin(), bytes.end()));
    }
    return object.type == msgpack::type::BIN ? to_hex({object.via.bin.ptr, object.via.bin.size})
                                             : std::string(text_of(object));
}

Record read_shard_record(const msgpack::object& fields) {
    Record record;
    for (const auto& [key, value] : pairs_of(fields)) {
        const std::string_view field = text_of(key);
        if (field == "sha256" || field == "md5") {
            record.set(field, digest_of(value));
        } else if (value.type == msgpack::type::STR) {
            record.set(field, text_of(value));
        } else if (value.type == msgpack::type::POSITIVE_INTEGER) {
            record.set(field, value.via.u64);
        } else if (Strings* list = record.list(field); list != nullptr && value.type == msgpack::type::ARRAY) {
            value.convert(*list);
        } else if (field == "extra_depends" && value.type == msgpack::type::MAP) {
            value.convert(record.extra_depends);
        }
    }
    return record;
}

void read_sections(const msgpack::object& sections, Records& records) {
    for (const auto& [section, files] : pairs_of(sections)) {
        if (text_of(section) == "v3") {
            read_sections(files, records);
        }
        records.reserve(records.size() + pairs_of(files).size());
        for (const auto& [key, fields] : pairs_of(files)) {
            if (auto file = file_name_in_section(text_of(section), text_of(key))) {
                records.push_back(read_shard_record(fields));
                records.back().artifact.location.path = std::move(*file);
            }
        }
    }
}

class ShardedIndex final : public SubdirIndex {
public:
    ShardedIndex(Documents& documents, const Location& folder, const Document& index)
        : documents_(documents), bytes_(decompress_zstd(index.read(), largest_shard)), index_(unpack_message(bytes_)) {
        std::string shards_url = "shards";
        for (const auto& [section, content] : pairs_of(index_.get())) {
            for (const auto& [key, value] : pairs_of(content)) {
                if (text_of(section) == "shards") {
                    shards_.emplace(text_of(key), &value);
                } else if (text_of(key) == "base_url") {
                    base_url_ = text_of(value);
                } else if (text_of(key) == "shards_base_url") {
                    shards_url = text_of(value);
                }
            }
        }
        shards_folder_ = documents.http().sources().follow(folder, shards_url);
    }

    Records read(const std::string& name) const override {
        Records records;
        if (const auto found = shards_.find(name); found != shards_.end()) {
            const std::string sha256 = digest_of(*found->second);
            if (!is_sha256(sha256)) {
                throw Error("the index gives no valid hash for the shard of {}", name);
            }
            const std::string shard = decompress_zstd(
                documents_.get_immutable(shards_folder_ / (sha256 + ".msgpack.zst"), sha256), largest_shard);
            read_sections(unpack_message(shard).get(), records);
        }
        return records;
    }

    Strings names() const override { return keys_of(shards_); }
    std::string base_url() const override { return base_url_; }

private:
    Documents& documents_;
    std::string bytes_;
    msgpack::object_handle index_;
    std::unordered_map<std::string_view, const msgpack::object*> shards_;
    Location shards_folder_;
    std::string base_url_;
};

} // namespace

std::unique_ptr<SubdirIndex> open_sharded_index(Documents& documents, const Location& folder, const Document& index) {
    return std::make_unique<ShardedIndex>(documents, folder, index);
}

} // namespace rigup::conda
