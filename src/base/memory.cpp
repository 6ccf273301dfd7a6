#include "base/memory.hpp"

#include "base/error.hpp"

#include <sys/mman.h>
#include <unistd.h>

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
    madvise(start_, length_, MADV_HUGEPAGE);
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

Pages::~Pages() {
    if (start_ != nullptr) {
        munmap(start_, length_);
    }
}

} // namespace rigup
