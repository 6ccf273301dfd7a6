#pragma once

#include "base/file.hpp"

#include <map>

namespace rigup::rpm {

/// As much of Berkeley DB's hash and B-tree files as rpm's database needs. No change moves or resizes anything.
class BerkeleyFile {
public:
    /// Where a value's pieces are: their offsets and sizes.
    using Extents = std::vector<std::pair<size_t, size_t>>;

    explicit BerkeleyFile(std::string bytes);

    static bool recognises(std::string_view bytes);
    const std::string& bytes() const { return bytes_; }

    /// The values of a hash file, by their 32-bit keys.
    std::map<uint32_t, Extents> values() const;
    std::string read(const Extents& value) const;
    void overwrite(const Extents& value, std::string_view bytes);

    /// Gives the 32-bit keys of a B-tree that are `first` or more the lowest free numbers from `replacement` on, and
    /// returns those changes. A tree of several pages is left as it is.
    std::map<uint32_t, uint32_t> renumber_keys(uint32_t first, uint32_t replacement);
    /// The unused part of a page holds whatever was in memory before.
    void clear_unused_space();

private:
    uint32_t number(size_t offset, size_t width) const;
    void set_number(size_t offset, size_t width, uint32_t value);
    size_t page_at(uint32_t page) const;
    /// Of the start of the page's item.
    size_t item_at(size_t page, size_t index) const;
    Extents overflow_chain(size_t item) const;

    std::string bytes_;
    bool is_big_endian_ = false;
    size_t page_size_ = 0;
};

} // namespace rigup::rpm
