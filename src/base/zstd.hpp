#pragma once

#include "base/memory.hpp"

struct ZSTD_DCtx_s;

namespace rigup {

/// Lends out each block from the decoder's own window, which saves the copy that zstd's streaming calls make.
class ZstdSource final : public Source {
public:
    explicit ZstdSource(Source& compressed);
    ~ZstdSource() override;
    std::string_view read() override;

private:
    /// False at the end of the data.
    bool begin_frame();

    BufferedSource compressed_;
    ZSTD_DCtx_s* context_;
    Pages window_;
    size_t position_ = 0;
    size_t largest_block_ = 0;
    bool inside_frame_ = false;
};

/// For small data.
std::string decompress_zstd(std::string_view compressed, uint64_t limit);

} // namespace rigup
