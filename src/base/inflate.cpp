#include "base/inflate.hpp"

#include "base/error.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <array>

namespace rigup {

struct Inflater::State {
    inflate_state stream;
    std::array<uint8_t, 512 * kibibyte> output;
};

Inflater::Inflater() : state_(std::make_unique_for_overwrite<State>()) {}

Inflater::~Inflater() = default;

void Inflater::start(Source& compressed) {
    compressed_ = &compressed;
    isal_inflate_init(&state_->stream);
}

std::string_view Inflater::read() {
    auto& [stream, output] = *state_;
    stream.next_out = output.data();
    stream.avail_out = output.size();
    while (stream.block_state != ISAL_BLOCK_FINISH && stream.avail_out == output.size()) {
        bool input_ended = false;
        if (stream.avail_in == 0) {
            const auto input = compressed_->read();
            stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
            stream.avail_in = input.size();
            input_ended = input.empty();
        }
        if (isal_inflate(&stream) != ISAL_DECOMP_OK ||
            (input_ended && stream.block_state != ISAL_BLOCK_FINISH && stream.avail_out == output.size())) {
            throw Error("damaged deflate data");
        }
    }
    return {reinterpret_cast<const char*>(output.data()), output.size() - stream.avail_out};
}

uint32_t update_crc32(uint32_t crc, std::string_view bytes) {
    return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

} // namespace rigup
