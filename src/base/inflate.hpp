#pragma once

#include "base/stream.hpp"

namespace rigup {

/// Decodes raw deflate data. One inflater serves many streams in turn, since its state is large.
class Inflater final : public Source {
public:
    Inflater();
    ~Inflater() override;

    void start(Source& compressed);
    std::string_view read() override;

private:
    struct State;
    std::unique_ptr<State> state_;
    Source* compressed_ = nullptr;
};

uint32_t update_crc32(uint32_t crc, std::string_view bytes);

} // namespace rigup
