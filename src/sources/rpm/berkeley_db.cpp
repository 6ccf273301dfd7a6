#include "sources/rpm/berkeley_db.hpp"

#include "base/error.hpp"
#include "sources/rpm/header.hpp"

#include <bit>

namespace rigup::rpm {
namespace {

constexpr uint32_t hash_magic = 0x061561;
constexpr uint32_t tree_magic = 0x053162;

/// Offsets in the first page.
enum MetaField : uint8_t {
    magic_field = 12,
    page_size_field = 20,
    cipher_field = 24,
    flags_field = 26,
    root_field = 88
};
/// Offsets in the others. An overflow page has its length where the others have the start of their items.
enum PageField : uint8_t { next_field = 16, count_field = 20, items_field = 22, type_field = 25, index_field = 26 };

enum PageType : uint8_t {
    free_page = 0,
    unsorted_hash_page = 2,
    branch_page = 3,
    leaf_page = 5,
    overflow_page = 7,
    hash_page = 13,
};
enum ItemType : uint8_t { inline_item = 1, overflow_item = 3 };

Error damaged_database() {
    return Error("the Berkeley DB file is damaged");
}

bool is_berkeley_magic(uint64_t magic) {
    return magic == hash_magic || magic == tree_magic;
}

} // namespace

bool BerkeleyFile::recognises(std::string_view bytes) {
    const auto magic = static_cast<uint32_t>(bytes.size() < 512 ? 0 : from_big_endian(bytes.substr(magic_field, 4)));
    return is_berkeley_magic(magic) || is_berkeley_magic(std::byteswap(magic));
}

BerkeleyFile::BerkeleyFile(std::string bytes) : bytes_(std::move(bytes)) {
    if (!recognises(bytes_)) {
        throw Error("it is not a Berkeley DB file");
    }
    is_big_endian_ = !is_berkeley_magic(number(magic_field, 4));
    page_size_ = number(page_size_field, 4);
    if (page_size_ < 512 || page_size_ > 64 * kibibyte || bytes_.size() % page_size_ != 0) {
        throw damaged_database();
    }
    if (number(cipher_field, 1) != 0 || (number(flags_field, 1) & 1U) != 0) {
        throw Error("the Berkeley DB file is encrypted or has checksums, which rpm's never do");
    }
}

uint32_t BerkeleyFile::number(size_t offset, size_t width) const {
    if (offset + width > bytes_.size()) {
        throw damaged_database();
    }
    std::string digits = bytes_.substr(offset, width);
    if (!is_big_endian_) {
        std::ranges::reverse(digits);
    }
    return static_cast<uint32_t>(from_big_endian(digits));
}

void BerkeleyFile::set_number(size_t offset, size_t width, uint32_t value) {
    for (size_t i = 0; i < width; ++i, value >>= 8U) {
        bytes_.at(offset + (is_big_endian_ ? width - 1 - i : i)) = static_cast<char>(value & 0xFFU);
    }
}

size_t BerkeleyFile::page_at(uint32_t page) const {
    if (page == 0 || page >= bytes_.size() / page_size_) {
        throw damaged_database();
    }
    return page * page_size_;
}

size_t BerkeleyFile::item_at(size_t page, size_t index) const {
    const size_t slot = index_field + (2 * index);
    if (slot >= page_size_ || number(page + slot, 2) >= page_size_) {
        throw damaged_database();
    }
    return page + number(page + slot, 2);
}

BerkeleyFile::Extents BerkeleyFile::overflow_chain(size_t item) const {
    Extents pieces;
    uint32_t next = number(item + 4, 4);
    for (size_t left = number(item + 8, 4); left > 0;) {
        const size_t page = page_at(next);
        const size_t size = std::min<size_t>(number(page + items_field, 2), left);
        if (number(page + type_field, 1) != overflow_page || size == 0 || size > page_size_ - index_field ||
            pieces.size() > bytes_.size() / page_size_) {
            throw damaged_database();
        }
        pieces.emplace_back(page + index_field, size);
        left -= size;
        next = number(page + next_field, 4);
    }
    return pieces;
}

std::map<uint32_t, BerkeleyFile::Extents> BerkeleyFile::values() const {
    std::map<uint32_t, Extents> found;
    size_t overflow_pages = 0;
    for (size_t page = page_size_; page < bytes_.size(); page += page_size_) {
        if (const auto type = number(page + type_field, 1); type != hash_page && type != unsorted_hash_page) {
            continue;
        }
        // Keys and values alternate, and fill the page from its end.
        for (size_t index = 0; index + 1 < number(page + count_field, 2); index += 2) {
            const size_t key = item_at(page, index);
            const size_t value = item_at(page, index + 1);
            Extents& pieces = found[number(key + 1, 4)];
            if (number(value, 1) == overflow_item) {
                pieces = overflow_chain(value);
                overflow_pages += pieces.size();
            } else if (number(value, 1) == inline_item && value < key) {
                pieces = {{value + 1, key - value - 1}};
            }
            if (pieces.empty() || overflow_pages > bytes_.size() / page_size_) {
                throw damaged_database();
            }
        }
    }
    return found;
}

std::string BerkeleyFile::read(const Extents& value) const {
    std::string whole;
    for (const auto& [offset, size] : value) {
        whole.append(bytes_, offset, size);
    }
    return whole;
}

void BerkeleyFile::overwrite(const Extents& value, std::string_view bytes) {
    for (const auto& [offset, size] : value) {
        bytes.remove_prefix(bytes.copy(&bytes_[offset], size));
    }
}

std::map<uint32_t, uint32_t> BerkeleyFile::renumber_keys(uint32_t first, uint32_t replacement) {
    if (number(magic_field, 4) != tree_magic || number(page_at(number(root_field, 4)) + type_field, 1) != leaf_page) {
        return {};
    }
    // An item is its size in two bytes, its type, and its content.
    constexpr size_t content = 3;
    const size_t page = page_at(number(root_field, 4));
    std::vector<std::pair<size_t, size_t>> pairs;
    std::map<uint32_t, size_t> keys;
    for (size_t index = 0; index + 1 < number(page + count_field, 2); index += 2) {
        const size_t key = pairs.emplace_back(item_at(page, index), item_at(page, index + 1)).first;
        if (number(key, 2) != 4 || !keys.emplace(number(key + content, 4), key).second) {
            return {};
        }
    }
    std::map<uint32_t, uint32_t> changes;
    for (auto key = keys.lower_bound(first); key != keys.end(); ++key) {
        while (replacement < first && keys.contains(replacement)) {
            ++replacement;
        }
        changes[key->first] = replacement;
        set_number(key->second + content, 4, replacement++);
    }
    std::ranges::sort(pairs, {}, [&](const auto& pair) { return bytes_.substr(pair.first + content, 4); });
    for (size_t i = 0; i < pairs.size(); ++i) {
        set_number(page + index_field + (4 * i), 2, static_cast<uint32_t>(pairs[i].first - page));
        set_number(page + index_field + (4 * i) + 2, 2, static_cast<uint32_t>(pairs[i].second - page));
    }
    return changes;
}

void BerkeleyFile::clear_unused_space() {
    for (size_t page = page_size_; page < bytes_.size(); page += page_size_) {
        const auto clear = [&](size_t start, size_t end) {
            if (start < end && end <= page_size_) {
                std::fill_n(&bytes_[page + start], end - start, '\0');
            }
        };
        const uint32_t type = number(page + type_field, 1);
        if (type == free_page) {
            clear(index_field, page_size_);
        } else if (type == overflow_page) {
            clear(index_field + number(page + items_field, 2), page_size_);
        } else if (type == hash_page || type == unsorted_hash_page || type == branch_page || type == leaf_page) {
            clear(index_field + (2 * number(page + count_field, 2)), number(page + items_field, 2));
        }
    }
}

} // namespace rigup::rpm
