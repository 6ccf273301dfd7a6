#include "sources/conda/repodata_outline.hpp"

#include "base/error.hpp"
#include "sources/conda/record.hpp"

namespace rigup::conda {
namespace {

constexpr size_t largest_value = 64 * mebibyte;

/// `name-version-build.conda`, where only the name may have dashes.
std::string_view package_name_in(std::string_view file) {
    file = file.substr(0, file.rfind('-'));
    return file.substr(0, file.rfind('-'));
}

/// Finds where values end without interpreting them; the ones that are used get a real parser later.
class Outliner {
public:
    explicit Outliner(Source& json) : json_(json) {}

    RepodataOutline run() && {
        read_sections(false);
        return std::move(outline_);
    }

private:
    void read_sections(bool is_nested) {
        for_each_member([&](const std::string& key, uint64_t /*start*/) {
            if (peek() != '{') {
                take_value();
            } else if (key == "v3" && !is_nested) {
                read_sections(true);
            } else if (file_name_in_section(key, "")) {
                read_records(key);
            } else if (const auto value = take_value(); key == "info") {
                outline_.info = value;
            }
        });
    }

    void read_records(const std::string& section) {
        std::string name;
        RepodataOutline::Run* run = nullptr;
        for_each_member([&](const std::string& file, uint64_t start) {
            take_value();
            if (run == nullptr || package_name_in(file) != name) {
                name = package_name_in(file);
                run = &outline_.runs[name].emplace_back(section, start);
            }
            run->size = dropped_ + position_ - run->offset;
        });
    }

    /// `visit` gets the key and its offset, and must take the value.
    void for_each_member(const auto& visit) {
        expect('{');
        std::string key;
        for (bool is_first = true; peek() != '}'; is_first = false) {
            if (!is_first) {
                expect(',');
            }
            peek();
            const uint64_t start = dropped_ + position_;
            key = trim(take_value(), "\"");
            expect(':');
            visit(key, start);
        }
        expect('}');
    }

    /// The next character that is not white space.
    char peek() {
        for (;; ++position_) {
            if (position_ == buffer_.size()) {
                refill();
            }
            if (buffer_[position_] > ' ') {
                return buffer_[position_];
            }
        }
    }

    void expect(char wanted) {
        if (peek() != wanted) {
            throw Error("it is not JSON: expected `{}` at byte {}", wanted, dropped_ + position_);
        }
        ++position_;
    }

    void refill() {
        buffer_.erase(0, position_);
        dropped_ += std::exchange(position_, 0);
        // Doubling keeps the rescans of a long value linear.
        const size_t held = buffer_.size();
        for (auto bytes = json_.read(); !bytes.empty() && buffer_.append(bytes).size() < 2 * held;) {
            bytes = json_.read();
        }
        if (buffer_.size() == held) {
            throw Error("it ends in the middle of its JSON");
        }
        if (held > largest_value) {
            throw Error("it has a value of more than {}", format_bytes(largest_value));
        }
    }

    std::string_view take_value() {
        peek();
        size_t size = 0;
        while ((size = size_of_value(std::string_view(buffer_).substr(position_))) == 0) {
            refill();
        }
        position_ += size;
        return std::string_view(buffer_).substr(position_ - size, size);
    }

    /// Nearly every record ends at its first brace, which shows when the quotes before it pair up.
    static size_t size_of_plain_value(std::string_view text) {
        const size_t end = text.find(text.front() == '{' ? '}' : '"', 1);
        if (end == std::string_view::npos) {
            return 0;
        }
        uint8_t quotes = 0;
        uint8_t surprises = 0;
#pragma omp simd reduction(+ : quotes) reduction(| : surprises)
        for (size_t at = 1; at < end; ++at) {
            quotes += static_cast<uint8_t>(text[at] == '"');
            surprises |=
                static_cast<uint8_t>(static_cast<uint8_t>(text[at] == '\\') | static_cast<uint8_t>(text[at] == '{'));
        }
        return quotes % 2 == 0 && surprises == 0 ? end + 1 : 0;
    }

    /// 0 when the value goes on past `text`.
    static size_t size_of_value(std::string_view text) {
        if (text.front() != '{' && text.front() != '[' && text.front() != '"') {
            const size_t end = text.find_first_of(",}", 1);
            return end == std::string_view::npos ? 0 : end;
        }
        if (const size_t size = text.front() != '[' ? size_of_plain_value(text) : 0) {
            return size;
        }
        size_t depth = 0;
        bool in_string = false;
        for (size_t at = 0; at < text.size(); ++at) {
            const char c = text[at];
            if (c == '"') {
                in_string = !in_string;
            } else if (in_string) {
                at += c == '\\' ? 1 : 0;
            } else if (c == '{' || c == '[') {
                ++depth;
            } else if (c == '}' || c == ']') {
                --depth;
            }
            if (depth == 0 && !in_string) {
                return at + 1;
            }
        }
        return 0;
    }

    Source& json_;
    std::string buffer_;
    size_t position_ = 0;
    uint64_t dropped_ = 0;
    RepodataOutline outline_;
};

} // namespace

RepodataOutline outline_repodata(Source& json) {
    return Outliner(json).run();
}

} // namespace rigup::conda
