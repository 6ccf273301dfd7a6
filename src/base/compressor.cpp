#include "base/compressor.hpp"

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/memory.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <cstring>

namespace rigup {
namespace {

constexpr size_t frame_size = 4 * mebibyte;
constexpr size_t most_frames_at_once = 6;
/// Level 3 makes CUDA images 7% smaller, and compresses at little over half the speed.
constexpr int zstd_level = 2;
constexpr int gzip_level = 2;

} // namespace

class Compressor::Block {
public:
    /// Takes what fits.
    void fill(std::string_view& bytes) {
        const size_t count = std::min(bytes.size(), frame_size - filled_);
        std::memcpy(input_.data() + filled_, bytes.data(), count);
        filled_ += count;
        bytes.remove_prefix(count);
    }
    size_t filled() const { return filled_; }

    void compress(Compression compression) {
        const size_t room = output_.view().size();
        if (compression == Compression::zstd) {
            zstd_.reset(zstd_ ? zstd_.release() : ZSTD_createCCtx());
            size_ = ZSTD_compressCCtx(zstd_.get(), output_.data(), room, input_.data(), filled_, zstd_level);
        } else {
            gzip_.reset(gzip_ ? gzip_.release() : libdeflate_alloc_compressor(gzip_level));
            size_ = libdeflate_gzip_compress(gzip_.get(), input_.data(), filled_, output_.data(), room);
        }
        if (size_ == 0 || size_ > room) {
            throw Error("cannot compress a layer");
        }
        filled_ = 0;
    }
    std::string_view compressed() const { return output_.view().substr(0, size_); }

private:
    Pages input_{frame_size};
    Pages output_{frame_size + (frame_size / 16)};
    size_t filled_ = 0;
    size_t size_ = 0;
    Handle<ZSTD_CCtx, ZSTD_freeCCtx> zstd_;
    Handle<libdeflate_compressor, libdeflate_free_compressor> gzip_;
};

Compressor::Compressor(Compression compression, Sink sink)
    : compression_(compression), sink_(std::move(sink)), depth_(std::min(core_count(), most_frames_at_once)),
      filling_(std::make_unique<Block>()) {}

Compressor::~Compressor() = default;

std::string Compressor::settings(Compression compression) {
    return compression == Compression::zstd
               ? fmt::format("zstd {} {} {}", ZSTD_versionString(), zstd_level, frame_size)
               : fmt::format("libdeflate {} {} {}", LIBDEFLATE_VERSION_STRING, gzip_level, frame_size);
}

void Compressor::write(std::string_view bytes) {
    while (!bytes.empty()) {
        if (filling_->filled() == frame_size) {
            submit();
            filling_ = under_way_.size() > depth_ ? collect_oldest() : std::make_unique<Block>();
        }
        filling_->fill(bytes);
    }
}

void Compressor::submit() {
    const auto compress = [compression = compression_](std::unique_ptr<Block> block) {
        block->compress(compression);
        return block;
    };
    under_way_.push_back(std::async(std::launch::async, compress, std::move(filling_)));
}

std::unique_ptr<Compressor::Block> Compressor::collect_oldest() {
    auto block = under_way_.front().get();
    under_way_.pop_front();
    sink_(block->compressed());
    return block;
}

void Compressor::finish() {
    submit();
    while (!under_way_.empty()) {
        collect_oldest();
    }
}

} // namespace rigup
