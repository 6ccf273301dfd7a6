#include "base/record_file.hpp"
#include "base/zstd.hpp"
#include "sources/conda/repodata_outline.hpp"
#include "sources/conda/subdir_index.hpp"

#include <simdjson.h>

namespace rigup::conda {
namespace {

constexpr uint64_t largest_repodata = 4 * gibibyte;

Strings strings_in(const simdjson::dom::element& array) {
    Strings strings;
    for (const std::string_view item : array.get_array()) {
        strings.emplace_back(item);
    }
    return strings;
}

Record read_json_record(const simdjson::dom::object& fields) {
    Record record;
    for (const auto [field, value] : fields) {
        if (value.is_string()) {
            record.set(field, std::string_view(value));
        } else if (value.is_uint64()) {
            record.set(field, static_cast<uint64_t>(value));
        } else if (Strings* list = record.list(field); list != nullptr && value.is_array()) {
            *list = strings_in(value);
        } else if (field == "extra_depends" && value.is_object()) {
            for (const auto [extra, dependencies] : value.get_object()) {
                record.extra_depends[std::string(extra)] = strings_in(dependencies);
            }
        }
    }
    return record;
}

class FlatIndex final : public SubdirIndex {
public:
    FlatIndex(const fs::path& stem, const Document& index) {
        const fs::path outline_file = stem.string() + ".outline";
        const fs::path json_file = stem.string() + ".json";
        if (auto cached = load_record<Cached>(outline_file); cached && status_of(json_file)) {
            json_ = File::read_only(json_file);
            if (cached->source == index.checksum && cached->json_stamp == stamp_of(json_)) {
                outline_ = std::move(cached->outline);
                return;
            }
        }
        StagedFile staged(json_file);
        outline_ = copy_and_outline(index, staged.file());
        json_ = File::read_only(staged.file().name());
        staged.commit();
        const auto stamp = stamp_of(json_);
        save_record(outline_file, std::tie(index.checksum, stamp, outline_));
    }

    Records read(const std::string& name) const override {
        Records records;
        const auto found = outline_.runs.find(name);
        if (found == outline_.runs.end()) {
            return records;
        }
        simdjson::dom::parser parser;
        for (const auto& run : found->second) {
            const std::string members = "{" + json_.read_range(run.offset, run.size) + "}";
            for (const auto [key, fields] : simdjson::dom::object(parser.parse(members))) {
                records.push_back(read_json_record(fields.get_object()));
                records.back().artifact.location.path = file_name_in_section(run.section, key).value_or("");
            }
        }
        return records;
    }

    Strings names() const override { return keys_of(outline_.runs); }

    std::string base_url() const override {
        simdjson::dom::parser parser;
        std::string_view url;
        return parser.parse(outline_.info)["base_url"].get(url) == simdjson::SUCCESS ? std::string(url) : "";
    }

private:
    using Stamp = std::pair<uint64_t, int64_t>;
    struct Cached {
        /// The checksum of the document that this was made from.
        uint64_t source = 0;
        Stamp json_stamp;
        RepodataOutline outline;

        auto fields(this auto& self) { return std::tie(self.source, self.json_stamp, self.outline); }
    };

    static Stamp stamp_of(const File& file) {
        const auto status = file.status();
        return {status.size, status.mtime_ns};
    }

    static RepodataOutline copy_and_outline(const Document& index, const File& copy) {
        FileSource stored(index.file);
        ZstdSource decompressed(stored);
        uint64_t size = 0;
        TeeSource json(index.name.ends_with(".zst") ? static_cast<Source&>(decompressed) : stored,
                       [&](std::string_view bytes) {
                           size += bytes.size();
                           if (size > largest_repodata) {
                               throw Error("it is larger than the limit of {}", format_bytes(largest_repodata));
                           }
                           copy.write(bytes);
                       });
        return outline_repodata(json);
    }

    File json_;
    RepodataOutline outline_;
};

} // namespace

std::unique_ptr<SubdirIndex> open_flat_index(Documents& documents, const Location& folder, const Document& index) {
    return std::make_unique<FlatIndex>(documents.folder() / sha256_of(folder.text()).substr(0, 32), index);
}

} // namespace rigup::conda
