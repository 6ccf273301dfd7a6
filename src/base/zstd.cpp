#include "base/zstd.hpp"

#include "base/error.hpp"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

namespace rigup {
namespace {

/// zstd's own default limit, which its highest level reaches.
constexpr uint64_t largest_window = 128 * mebibyte;

size_t checked(size_t result) {
    if (ZSTD_isError(result) != 0) {
        throw Error("damaged zstd data: {}", ZSTD_getErrorName(result));
    }
    return result;
}

} // namespace

ZstdSource::ZstdSource(Source& compressed) : compressed_(compressed), context_(ZSTD_createDCtx()) {}

ZstdSource::~ZstdSource() {
    ZSTD_freeDCtx(context_);
}

bool ZstdSource::begin_frame() {
    const std::string_view start = compressed_.peek(ZSTD_FRAMEHEADERSIZE_MAX);
    if (start.empty() && compressed_.position() > 0) {
        return false;
    }
    ZSTD_FrameHeader header{};
    if (checked(ZSTD_getFrameHeader(&header, start.data(), start.size())) != 0) {
        throw Error("the zstd data ends early");
    }
    if (header.frameType == ZSTD_skippableFrame) {
        compressed_.skip(ZSTD_SKIPPABLEHEADERSIZE + header.frameContentSize);
        return true;
    }
    if (header.windowSize > largest_window) {
        throw Error("the zstd data needs a window of more than 128 MiB");
    }
    const size_t size = checked(ZSTD_decodingBufferSize_min(header.windowSize, header.frameContentSize));
    if (window_.view().size() < size) {
        window_ = Pages(size);
    }
    // A frame that fits whole never wraps around.
    largest_block_ = header.frameContentSize <= size ? 0 : header.blockSizeMax;
    position_ = 0;
    inside_frame_ = true;
    checked(ZSTD_decompressBegin(context_));
    return true;
}

std::string_view ZstdSource::read() {
    while (inside_frame_ || begin_frame()) {
        const size_t wanted = inside_frame_ ? ZSTD_nextSrcSizeToDecompress(context_) : 0;
        if (wanted == 0) {
            inside_frame_ = false;
            continue;
        }
        const std::string_view input = compressed_.peek(wanted);
        if (input.size() < wanted) {
            throw Error("the zstd data ends early");
        }
        if (position_ + largest_block_ > window_.view().size()) {
            position_ = 0;
        }
        char* const output = window_.data() + position_;
        const size_t count =
            checked(ZSTD_decompressContinue(context_, output, window_.view().size() - position_, input.data(), wanted));
        compressed_.skip(wanted);
        position_ += count;
        if (count > 0) {
            return {output, count};
        }
    }
    return {};
}

std::string decompress_zstd(std::string_view compressed, uint64_t limit) {
    if (const auto size = ZSTD_findDecompressedSize(compressed.data(), compressed.size()); size <= limit) {
        std::string whole(size, '\0');
        checked(ZSTD_decompress(whole.data(), whole.size(), compressed.data(), compressed.size()));
        return whole;
    }
    MemorySource input(compressed);
    ZstdSource output(input);
    return read_all(output, limit);
}

} // namespace rigup
