#include "base/zstd.hpp"

#include "base/error.hpp"

#include <zstd.h>

namespace rigup {

ZstdSource::ZstdSource(Source& compressed)
    : compressed_(compressed), context_(ZSTD_createDCtx()), output_(ZSTD_DStreamOutSize()) {}

ZstdSource::~ZstdSource() {
    ZSTD_freeDCtx(context_);
}

std::string_view ZstdSource::read() {
    ZSTD_outBuffer out{output_.data(), output_.size(), 0};
    while (out.pos == 0) {
        if (input_.empty()) {
            input_ = compressed_.read();
        }
        const bool at_end = input_.empty();
        if (at_end && !inside_frame_) {
            break;
        }
        ZSTD_inBuffer in{input_.data(), input_.size(), 0};
        const size_t result = ZSTD_decompressStream(context_, &out, &in);
        if (ZSTD_isError(result) != 0) {
            throw Error("damaged zstd data: {}", ZSTD_getErrorName(result));
        }
        input_.remove_prefix(in.pos);
        inside_frame_ = result != 0;
        if (at_end && out.pos == 0 && inside_frame_) {
            throw Error("the zstd data ends early");
        }
    }
    return {output_.data(), out.pos};
}

std::string decompress_zstd(std::string_view compressed, uint64_t limit) {
    MemorySource input(compressed);
    ZstdSource output(input);
    return read_all(output, limit);
}

} // namespace rigup
