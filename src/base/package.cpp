#include "base/package.hpp"

#include "base/error.hpp"

namespace rigup {
namespace {

bool is_dotted_name(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) {
        return is_word_character(c) || c == '.' || static_cast<unsigned char>(c) > 127;
    });
}

} // namespace

EntryPoint EntryPoint::parse(std::string_view text) {
    const auto [name, target] = cut(text, "=");
    const auto [module, function] = cut(cut(target, "[").first, ":");
    EntryPoint point{std::string(trim(name)), std::string(trim(module)), std::string(trim(function))};
    if (trim(point.name, ".").empty() || point.name.contains('/') || !is_dotted_name(point.module) ||
        !is_dotted_name(point.function)) {
        throw Error("`{}` is not an entry point of the form name = module:function", text);
    }
    return point;
}

std::string ContentSink::read_text(const Content& content) {
    if (content.size > 256 * mebibyte) {
        throw Error("a metadata file of {} is too large", format_bytes(content.size));
    }
    std::string text;
    read(content, [&](std::string_view bytes) { text.append(bytes); });
    return text;
}

} // namespace rigup
