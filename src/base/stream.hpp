#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace rigup {

inline constexpr uint64_t kibibyte = 1024;
inline constexpr uint64_t mebibyte = 1024 * kibibyte;
inline constexpr uint64_t gibibyte = 1024 * mebibyte;

/// A base for objects that others point to.
class Immovable {
public:
    Immovable(const Immovable&) = delete;
    Immovable& operator=(const Immovable&) = delete;

protected:
    Immovable() = default;
    ~Immovable() = default;
};

template <auto Release>
struct Releaser {
    template <class T>
    void operator()(T* handle) const {
        Release(handle);
    }
};

/// Owns a C library's handle.
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

/// A stream of bytes that lends out its own buffer, so that stages compose without copying.
class Source : Immovable {
public:
    virtual ~Source() = default;
    /// The next bytes, valid until the next call. Empty at the end.
    virtual std::string_view read() = 0;
};

using Sink = std::function<void(std::string_view)>;

class MemorySource final : public Source {
public:
    explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}
    std::string_view read() override { return std::exchange(bytes_, {}); }

private:
    std::string_view bytes_;
};

/// Shows `sink` everything that is read through it.
class TeeSource final : public Source {
public:
    TeeSource(Source& source, Sink sink) : source_(source), sink_(std::move(sink)) {}
    std::string_view read() override {
        const auto bytes = source_.read();
        sink_(bytes);
        return bytes;
    }

private:
    Source& source_;
    Sink sink_;
};

/// Lets a parser look ahead, and take less than the source gives.
class BufferedSource final : public Source {
public:
    explicit BufferedSource(Source& source) : source_(source) {}

    std::string_view read() override { return take_some(std::numeric_limits<uint64_t>::max()); }
    /// At most `most` bytes; empty only at the end.
    std::string_view take_some(uint64_t most);
    /// The next `count` bytes, or all that are left, which are still to be read afterwards.
    std::string_view peek(size_t count);
    void skip(uint64_t count);
    /// How many bytes have been read.
    uint64_t position() const { return position_; }

private:
    Source& source_;
    /// Bytes that were joined for `peek`, then the rest of the source's own buffer.
    std::string joined_;
    std::string_view ahead_;
    std::string_view rest_;
    uint64_t position_ = 0;
};

/// The next `size` bytes of another source.
class SliceSource final : public Source {
public:
    SliceSource(BufferedSource& source, uint64_t size) : source_(source), left_(size) {}
    std::string_view read() override {
        const auto bytes = left_ > 0 ? source_.take_some(left_) : std::string_view();
        left_ -= bytes.size();
        return bytes;
    }

private:
    BufferedSource& source_;
    uint64_t left_;
};

void pump(Source& source, const Sink& sink);
void drain(Source& source);
/// Fails when the stream is longer than `limit`.
std::string read_all(Source& source, uint64_t limit);

} // namespace rigup
