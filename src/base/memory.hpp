#pragma once

#include "base/file.hpp"

namespace rigup {

/// A mapping of page-aligned memory that goes back to the system when dropped.
class Pages {
public:
    Pages() = default;
    explicit Pages(size_t size);
    /// A read-only view of part of a file.
    Pages(const File& file, uint64_t offset, size_t size);
    Pages(Pages&& other) noexcept { *this = std::move(other); }
    Pages& operator=(Pages&& other) noexcept;
    ~Pages();

    char* data() const { return start_ + skipped_; }
    std::string_view view() const { return {data(), length_ - skipped_}; }

private:
    char* start_ = nullptr;
    size_t length_ = 0;
    size_t skipped_ = 0;
};

/// Copies what will not be read again soon, without pushing a decompressor's window out of the processor's cache.
void copy_past_cache(char* target, std::string_view bytes);

} // namespace rigup
