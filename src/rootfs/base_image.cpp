#include "rootfs/base_image.hpp"

#include "base/record_file.hpp"
#include "oci/layout.hpp"
#include "oci/pull.hpp"

#include <unistd.h>

namespace rigup {

BaseImage::BaseImage(const std::string& reference, const std::string& digest, const Platform& platform, Cache cache,
                     Http& http, const Variables& variables)
    : reference_(oci::Reference::parse(reference)), cache_(std::move(cache)), reporter_(http.reporter()),
      blobs_(cache_.blobs()) {
    failure_ = "cannot read the base " + reference;
    if (reference_.kind == oci::Reference::Kind::registry) {
        source_ = std::make_unique<oci::Registry>(reference_, http, variables);
    } else {
        source_ = oci::open_layout(reference_);
    }
    image_ = in_context(failure_, [&] {
        const std::string& name = reference_.digest.empty() ? reference_.tag : reference_.digest;
        return oci::load_image(*source_, digest.empty() ? oci::find_manifest(*source_, name, platform, blobs_) : digest,
                               blobs_);
    });
}

std::vector<fs::path> BaseImage::layer_files() {
    std::vector<fs::path> files;
    uint64_t missing = 0;
    for (const auto& layer : image_.layers) {
        files.push_back(blobs_.path_of(layer.digest));
        missing += status_of(files.back()) ? 0 : layer.size;
    }
    if (missing > 0) {
        reporter_.info("Fetching the base ({})", format_bytes(missing));
    }
    in_context(failure_, [&] { blobs_.require(image_.layers, *source_); });
    return files;
}

const RootIndex& BaseImage::index() {
    if (!index_) {
        const fs::path file = cache_.roots() / (oci::hex_of(image_.manifest.digest) + ".index");
        if (auto cached = load_record<RootIndex>(file)) {
            index_ = std::make_unique<RootIndex>(std::move(*cached));
        } else {
            const auto layers = layer_files();
            index_ = std::make_unique<RootIndex>(in_context(failure_, [&] { return RootIndex::read(layers); }));
            make_directories(cache_.roots());
            save_record(file, *index_);
        }
    }
    return *index_;
}

fs::path BaseImage::root() {
    fs::path folder = cache_.roots() / oci::hex_of(image_.manifest.digest);
    if (status_of(folder)) {
        return folder;
    }
    const RootIndex& contents = index();
    const auto layers = layer_files();
    FileLock one_writer(cache_.roots() / "extract.lock");
    one_writer.acquire(FileLock::Mode::exclusive, "the cache of bases", reporter_);
    if (!status_of(folder)) {
        const TemporaryDirectory staged(cache_.temporary());
        in_context(failure_, [&] { extract_root(contents, layers, staged.path()); });
        // Nothing checks a root again, so it must be on the disk before it has its name.
        syncfs(File::directory(staged.path()).descriptor());
        rename_path(staged.path(), folder);
    }
    return folder;
}

} // namespace rigup
