#include "base/xz.hpp"

#include "base/error.hpp"
#include "base/machine.hpp"

#include <lzma.h>

namespace rigup {

struct XzSource::Decoder : lzma_stream {};

XzSource::XzSource(Source& compressed)
    : compressed_(compressed), decoder_(std::make_unique<Decoder>()), output_(256 * kibibyte) {
    // Each thread holds a whole block, compressed and not: about 40 MB at xz's default level.
    const lzma_mt options{.flags = LZMA_CONCATENATED,
                          .threads = static_cast<uint32_t>(core_count()),
                          .memlimit_threading = std::min(48 * mebibyte * core_count(), memory_size() / 16),
                          .memlimit_stop = 2 * gibibyte};
    if (lzma_stream_decoder_mt(decoder_.get(), &options) != LZMA_OK) {
        throw Error("cannot start decoding xz data");
    }
}

XzSource::~XzSource() {
    lzma_end(decoder_.get());
}

std::string_view XzSource::read() {
    lzma_stream& stream = *decoder_;
    stream.next_out = reinterpret_cast<uint8_t*>(output_.data());
    stream.avail_out = output_.size();
    while (!ended_ && stream.avail_out == output_.size()) {
        if (stream.avail_in == 0 && !input_ended_) {
            const auto input = compressed_.read();
            stream.next_in = reinterpret_cast<const uint8_t*>(input.data());
            stream.avail_in = input.size();
            input_ended_ = input.empty();
        }
        const lzma_ret result = lzma_code(&stream, input_ended_ ? LZMA_FINISH : LZMA_RUN);
        ended_ = result == LZMA_STREAM_END;
        if (!ended_ && result != LZMA_OK) {
            throw Error("damaged xz data");
        }
    }
    return {output_.data(), output_.size() - stream.avail_out};
}

} // namespace rigup
