#include "sources/rpm/xml.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <expat.h>

namespace rigup::rpm {
namespace {

constexpr size_t deepest_element = 32;
constexpr uint64_t longest_xml_piece = 16 * mebibyte;

std::string_view without_namespace(std::string_view element) {
    return element.substr(element.find(':') + 1);
}

struct XmlReading {
    XML_Parser parser;
    std::string_view root;
    const XmlHandlers& handlers;
    std::string text;
    size_t depth = 0;
    uint64_t bytes_since_element = 0;
    std::exception_ptr failure;

    /// Exceptions can't pass through expat.
    static void guarded(void* context, const auto& work) {
        auto& self = *static_cast<XmlReading*>(context);
        try {
            if (!self.failure) {
                work(self);
            }
        } catch (...) {
            self.failure = std::current_exception();
            XML_StopParser(self.parser, XML_FALSE);
        }
    }

    static void start(void* context, const char* element, const char** attributes) {
        guarded(context, [&](XmlReading& self) {
            if (self.depth == 0 && without_namespace(element) != self.root) {
                throw Error("it starts with <{}>, not <{}>", element, self.root);
            }
            if (++self.depth > deepest_element) {
                throw Error("its elements are nested more than {} deep", deepest_element);
            }
            self.text.clear();
            self.bytes_since_element = 0;
            self.handlers.start(without_namespace(element), XmlAttributes(attributes));
        });
    }

    static void end(void* context, const char* element) {
        guarded(context, [&](XmlReading& self) {
            --self.depth;
            self.handlers.end(without_namespace(element), trim(self.text));
        });
    }

    static void add_text(void* context, const char* bytes, int size) {
        guarded(context, [&](XmlReading& self) { self.text.append(bytes, size); });
    }

    static void declare_entity(void* context, auto... /*declaration*/) {
        guarded(context, [](XmlReading&) { throw Error("it declares XML entities, which no repository needs"); });
    }
};

} // namespace

std::string_view XmlAttributes::operator[](std::string_view name) const {
    for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
        if (pair[0] == name) {
            return pair[1];
        }
    }
    return "";
}

void read_xml(Source& document, std::string_view root, const XmlHandlers& handlers) {
    const Handle<XML_ParserStruct, XML_ParserFree> parser(XML_ParserCreate(nullptr));
    XmlReading reading{.parser = parser.get(), .root = root, .handlers = handlers};
    XML_SetUserData(parser.get(), &reading);
    XML_SetElementHandler(parser.get(), XmlReading::start, XmlReading::end);
    XML_SetCharacterDataHandler(parser.get(), XmlReading::add_text);
    XML_SetEntityDeclHandler(parser.get(), XmlReading::declare_entity);
    BufferedSource input(document);
    for (bool is_last = false; !is_last;) {
        const auto bytes = input.take_some(mebibyte);
        is_last = bytes.empty();
        reading.bytes_since_element += bytes.size();
        if (reading.bytes_since_element > longest_xml_piece) {
            throw Error("one of its elements is larger than the limit of {}", format_bytes(longest_xml_piece));
        }
        if (XML_Parse(parser.get(), bytes.data(), static_cast<int>(bytes.size()), is_last ? 1 : 0) != XML_STATUS_OK) {
            if (reading.failure) {
                std::rethrow_exception(reading.failure);
            }
            throw Error("it is not valid XML")
                .because(fmt::format("line {}: {}", XML_GetCurrentLineNumber(parser.get()),
                                     XML_ErrorString(XML_GetErrorCode(parser.get()))));
        }
    }
}

} // namespace rigup::rpm
