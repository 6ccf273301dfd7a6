#pragma once

#include "base/stream.hpp"

#include <vector>

struct ZSTD_DCtx_s;

namespace rigup {

class ZstdSource final : public Source {
public:
    explicit ZstdSource(Source& compressed);
    ~ZstdSource() override;
    std::string_view read() override;

private:
    Source& compressed_;
    ZSTD_DCtx_s* context_;
    std::string_view input_;
    std::vector<char> output_;
    bool inside_frame_ = true;
};

std::string decompress_zstd(std::string_view compressed, uint64_t limit);

} // namespace rigup
