#pragma once

#include "base/stream.hpp"

namespace rigup::rpm {

class XmlAttributes {
public:
    explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}

    /// Empty when absent.
    std::string_view operator[](std::string_view name) const;

private:
    const char** pairs_;
};

/// Elements are named without their namespace's prefix.
struct XmlHandlers {
    std::function<void(std::string_view element, const XmlAttributes& attributes)> start;
    /// `text` is the content of an element that has no children.
    std::function<void(std::string_view element, std::string_view text)> end;
};

/// Fails unless the outermost element is `root`.
void read_xml(Source& document, std::string_view root, const XmlHandlers& handlers);

} // namespace rigup::rpm
