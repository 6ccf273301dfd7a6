#include "base/stream.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace rigup {

std::string_view BufferedSource::take_some(uint64_t most) {
    if (ahead_.empty() && rest_.empty()) {
        rest_ = source_.read();
    }
    std::string_view& from = ahead_.empty() ? rest_ : ahead_;
    const auto bytes = from.substr(0, most);
    from.remove_prefix(bytes.size());
    position_ += bytes.size();
    return bytes;
}

std::string_view BufferedSource::peek(size_t count) {
    if (ahead_.empty() && rest_.empty() && count > 0) {
        rest_ = source_.read();
    }
    if (ahead_.empty() && rest_.size() >= count) {
        return rest_.substr(0, count);
    }
    if (ahead_.size() < count) {
        joined_ = std::string(ahead_);
        while (joined_.size() < count) {
            rest_ = rest_.empty() ? source_.read() : rest_;
            if (rest_.empty()) {
                break;
            }
            const auto bytes = rest_.substr(0, count - joined_.size());
            joined_.append(bytes);
            rest_.remove_prefix(bytes.size());
        }
        ahead_ = joined_;
    }
    return ahead_.substr(0, count);
}

void BufferedSource::skip(uint64_t count) {
    SliceSource slice(*this, count);
    drain(slice);
}

void pump(Source& source, const Sink& sink) {
    for (auto bytes = source.read(); !bytes.empty(); bytes = source.read()) {
        sink(bytes);
    }
}

void drain(Source& source) {
    pump(source, [](std::string_view) {});
}

std::string read_all(Source& source, uint64_t limit) {
    std::string all;
    pump(source, [&](std::string_view bytes) {
        if (all.size() + bytes.size() > limit) {
            throw Error("it is larger than the limit of {}", format_bytes(limit));
        }
        all.append(bytes);
    });
    return all;
}

} // namespace rigup
