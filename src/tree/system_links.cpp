#include "tree/system_links.hpp"

#include "base/path.hpp"

namespace rigup {
namespace {

struct Alternative {
    struct Link {
        std::string path;
        std::string name;
        std::string target;
    };

    uint64_t priority = 0;
    /// The main link, then those that follow it.
    std::vector<Link> links;
};

/// Without quotes, and with the values of the variables that are known.
std::string plain_word(std::string_view word, const StringMap& variables) {
    std::string result;
    while (word.contains('$')) {
        auto [before, rest] = cut(word, "$");
        const bool has_braces = consume(rest, "{");
        const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
        word = rest.substr(name.size());
        const bool is_known = variables.contains(name) && (!has_braces || consume(word, "}"));
        result.append(before).append(is_known ? value_of(variables, name) : "`");
    }
    result.append(word);
    std::erase_if(result, [](char c) { return c == '"' || c == '\''; });
    return result;
}

std::vector<Alternative> alternatives_in(std::string_view script) {
    std::vector<Alternative> found;
    StringMap variables;
    for (const auto& command : split(replace_all(script, "\\\n", " "), "\n;&|")) {
        Strings words;
        for (const auto& word : split(command.starts_with('#') ? "" : command, whitespace)) {
            words.push_back(plain_word(word, variables));
        }
        if (const auto [name, value] = cut(words.empty() ? std::string_view() : words.back(), "=");
            words.size() <= 2 && is_identifier(name) && !value.empty()) {
            variables[std::string(name)] = value;
        }
        if (std::ranges::none_of(words, [](const auto& word) { return word.ends_with("alternatives"); })) {
            continue;
        }
        Alternative alternative;
        for (size_t i = 0; i + 3 < words.size(); ++i) {
            const bool is_main = words[i] == "--install" && i + 4 < words.size();
            if (is_main || (!alternative.links.empty() && (words[i] == "--slave" || words[i] == "--follower"))) {
                alternative.priority = is_main ? parse_count(words[i + 4]).value_or(0) : alternative.priority;
                alternative.links.push_back({words[i + 1], words[i + 2], words[i + 3]});
            }
        }
        if (!alternative.links.empty()) {
            found.push_back(std::move(alternative));
        }
    }
    return found;
}

bool is_usable(const Alternative::Link& link, const RootTree& root) {
    return link.path.starts_with('/') && link.target.starts_with('/') && !(link.path + link.name).contains('`') &&
           !link.name.contains('/') && !link.name.starts_with('.') && !name_of(link.path).starts_with('.') &&
           !link.path.ends_with('/') && root.index().find(link.target) != nullptr;
}

} // namespace

void add_alternatives(std::span<const StoredPackage> packages, RootTree& root) {
    std::vector<Alternative> alternatives;
    for (const auto& package : packages) {
        alternatives.append_range(alternatives_in(read_metadata(package, "postinst")));
    }
    // One alternative may point to another, as `cc` does to `gcc`.
    std::ranges::stable_sort(alternatives, std::greater(), &Alternative::priority);
    for (int pass = 0; pass < 2; ++pass) {
        for (const auto& [priority, links] : alternatives) {
            if (!is_usable(links.front(), root) || root.find("etc/alternatives/" + links.front().name) != nullptr) {
                continue;
            }
            for (const auto& link : links) {
                if (is_usable(link, root)) {
                    root.add_link("etc/alternatives/" + link.name, link.target);
                    root.add_link(link.path, "/etc/alternatives/" + link.name);
                }
            }
        }
    }
}

void add_toolkit_links(const Toolchain& toolchain, RootTree& root) {
    if (const std::string rocm = value_of(toolchain.choices, rocm_home_choice);
        rocm.starts_with("opt/") && root.find(rocm) != nullptr) {
        root.add_link("opt/rocm", std::string(name_of(rocm)));
    }
    const std::string cuda = value_of(toolchain.choices, cuda_home_choice);
    if (cuda.empty() || root.find(cuda) == nullptr) {
        return;
    }
    root.add_link("usr/local/cuda", std::string(name_of(cuda)));
    const std::string target = join_path("targets", toolchain.platform.cuda_target);
    const std::string multiarch = fmt::format("{}-linux-gnu", toolchain.platform.processor);
    const auto gather = [&](const std::string& name, const std::string& own_folder, const Strings& system_folders) {
        if (root.find(join_path(cuda, own_folder)) != nullptr) {
            root.add_link(join_path(cuda, name), own_folder);
        }
        for (const auto& folder : system_folders) {
            for (const auto& path : root.index().children_of(folder)) {
                std::string_view stem = name_of(path);
                std::ignore = consume(stem, "lib");
                if (stem.starts_with("cudnn") || stem.starts_with("nccl") || stem.starts_with("cutensor")) {
                    root.add_link(fmt::format("{}/{}/{}", cuda, name, name_of(path)), "/" + path);
                }
            }
        }
    };
    gather("include", target + "/include", {"usr/include", "usr/include/" + multiarch});
    gather("lib64", target + "/lib", {"usr/lib64", "usr/lib/" + multiarch});
}

} // namespace rigup
