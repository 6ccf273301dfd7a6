#include "recipe/expression.hpp"

#include "base/error.hpp"
#include "base/stream.hpp"

namespace rigup {

std::string expand_expressions(std::string_view text, const Lookup& lookup) {
    std::string result;
    while (text.contains("${{")) {
        const auto [before, inside] = cut(text, "${{");
        if (!inside.contains("}}")) {
            throw Error("an expression lacks its closing }}}}");
        }
        const auto [name, after] = cut(inside, "}}");
        result.append(before).append(lookup(trim(name)).value_or(fmt::format("${{{{ {} }}}}", trim(name))));
        if (result.size() > mebibyte) {
            throw Error("the expressions make more than the limit of {}", format_bytes(mebibyte));
        }
        text = after;
    }
    return result.append(text);
}

} // namespace rigup
