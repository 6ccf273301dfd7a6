#include "base/memory.hpp"

#include "base/error.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace rigup {
namespace {

char* map_pages(size_t length, int protection, int flags, int descriptor, uint64_t offset) {
    if (length == 0) {
        return nullptr;
    }
    void* start = mmap(nullptr, length, protection, flags, descriptor, static_cast<off_t>(offset));
    if (start == MAP_FAILED) {
        throw os_error("cannot map {} bytes of memory", length);
    }
    return static_cast<char*>(start);
}

} // namespace

Pages::Pages(size_t size)
    : start_(map_pages(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), length_(size) {
    if (size >= 2 * mebibyte) {
        madvise(start_, length_, MADV_HUGEPAGE);
    }
}

Pages::Pages(const File& file, uint64_t offset, size_t size) : skipped_(offset % getpagesize()) {
    start_ = map_pages(skipped_ + size, PROT_READ, MAP_SHARED, file.descriptor(), offset - skipped_);
    length_ = skipped_ + size;
}

Pages& Pages::operator=(Pages&& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(length_, other.length_);
    std::swap(skipped_, other.skipped_);
    return *this;
}

void copy_past_cache(char* target, std::string_view bytes) {
    size_t done = 0;
#ifdef __SSE2__
    constexpr size_t cache_line = 64;
    done = std::min(bytes.size(), -reinterpret_cast<uintptr_t>(target) % cache_line);
    std::memcpy(target, bytes.data(), done);
    for (const size_t end = done + ((bytes.size() - done) / cache_line * cache_line); done < end;
         done += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(target + done),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(&bytes[done])));
    }
    _mm_sfence();
#endif
    std::memcpy(target + done, bytes.substr(done).data(), bytes.size() - done);
}

Pages::~Pages() {
    if (start_ != nullptr) {
        munmap(start_, length_);
    }
}

} // namespace rigup
