#pragma once

#include "base/stream.hpp"

#include <deque>
#include <future>

namespace rigup {

enum class Compression : uint8_t { zstd, gzip };

/// Compresses on several cores, as independent frames or members of a fixed size.
/// The output depends on the input and the library alone, not on the processor or the number of threads.
class Compressor : Immovable {
public:
    Compressor(Compression compression, Sink sink);
    ~Compressor();

    void write(std::string_view bytes);
    void finish();

    /// Changes whenever the output would.
    static std::string settings(Compression compression);

private:
    class Block;
    void submit();
    std::unique_ptr<Block> collect_oldest();

    Compression compression_;
    Sink sink_;
    size_t depth_;
    std::unique_ptr<Block> filling_;
    std::deque<std::future<std::unique_ptr<Block>>> under_way_;
};

} // namespace rigup
