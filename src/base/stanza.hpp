#pragma once

#include "base/text.hpp"

namespace rigup {

/// A paragraph of `Name: value` fields, as in Debian's control files. Points into the text.
class Stanza {
public:
    explicit Stanza(std::string_view text);

    /// Names match in any letter case. A value keeps its continuation lines. Empty for an absent field.
    std::string_view operator[](std::string_view name) const;
    const std::vector<std::pair<std::string_view, std::string_view>>& fields() const { return fields_; }

private:
    std::vector<std::pair<std::string_view, std::string_view>> fields_;
};

/// The paragraphs of a text whose lines end in a bare line feed.
std::vector<std::string_view> split_stanzas(std::string_view text);

} // namespace rigup
