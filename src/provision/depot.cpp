#include "provision/depot.hpp"

#include "oci/pull.hpp"
#include "oci/reference.hpp"

#include <set>

namespace rigup {
namespace {

struct DocumentAbsent : std::exception {};

class DepotDocuments final : public oci::ImageSource {
public:
    explicit DepotDocuments(Depot& depot) : depot_(depot) {}

    std::string manifest(const std::string& name) override {
        if (auto text = depot_.document(oci::hex_of(name))) {
            return std::move(*text);
        }
        throw DocumentAbsent();
    }
    void read_blob(const oci::Descriptor& blob, const Sink& sink) override { sink(manifest(blob.digest)); }

private:
    Depot& depot_;
};

} // namespace

std::optional<oci::Image> Depot::supply_documents(const std::string& digest, const oci::BlobCache& blobs) {
    try {
        DepotDocuments source(*this);
        return oci::load_image(source, digest, blobs);
    } catch (const DocumentAbsent&) {
        return std::nullopt;
    }
}

void Depot::supply_blobs(const std::vector<oci::Descriptor>& wanted, const oci::BlobCache& blobs, Http& http) {
    std::vector<Download> downloads;
    std::set<std::string> seen;
    uint64_t total = 0;
    for (const auto& blob : wanted) {
        if (!seen.insert(blob.digest).second || blobs.has(blob.digest)) {
            continue;
        }
        const auto keep = [&](Source& bytes) {
            oci::BlobCache::Writer writer(blobs, blob.size);
            pump(bytes, [&](std::string_view some) { writer.write(some); });
            writer.commit(blob.media_type, blob.digest);
        };
        const std::string sha256 = oci::hex_of(blob.digest);
        downloads.push_back({.name = "the base's layer " + sha256.substr(0, 12),
                             .urls = [](size_t) { return Strings(); },
                             .size = blob.size,
                             .sha256 = sha256,
                             .consume = keep,
                             .purpose = "fetch"});
        total += blob.size;
    }
    if (!downloads.empty()) {
        require_free_space(blobs.folder(), total, "the base");
        supply(std::move(downloads), http);
    }
}

} // namespace rigup
