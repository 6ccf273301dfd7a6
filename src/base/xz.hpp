#pragma once

#include "base/stream.hpp"

#include <vector>

namespace rigup {

/// Uses all cores where the stream was written in blocks of known size, as `xz -T` does.
class XzSource final : public Source {
public:
    explicit XzSource(Source& compressed);
    ~XzSource() override;
    std::string_view read() override;

private:
    struct Decoder;
    Source& compressed_;
    std::unique_ptr<Decoder> decoder_;
    std::vector<char> output_;
    bool input_ended_ = false;
    bool ended_ = false;
};

} // namespace rigup
