#include "base/path.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace rigup {

std::string safe_relative_path(std::string_view path) {
    constexpr size_t longest_path = 4096;
    if (path.size() > longest_path || path.contains('\0')) {
        throw Error("`{}` is not a usable path", path.substr(0, 100));
    }
    std::string clean;
    for (std::string_view rest = path; !rest.empty();) {
        const auto [name, after] = cut(rest, "/");
        if (name == ".." || path.starts_with('/')) {
            throw Error("the path `{}` leads outside its root", path);
        }
        if (!name.empty() && name != ".") {
            clean.append(clean.empty() ? "" : "/").append(name);
        }
        rest = after;
    }
    return clean;
}

std::string_view parent_of(std::string_view path) {
    const size_t slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view name_of(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string resolve_in_root(std::string_view path, const std::function<std::string(const std::string&)>& target_of) {
    constexpr int most_symlinks = 40;
    std::string resolved;
    std::string left(path);
    for (int links = 0; !left.empty();) {
        const std::string name(cut(left, "/").first);
        left.erase(0, name.size() + 1);
        if (name.empty() || name == "." || name == "..") {
            resolved.resize(name == ".." ? parent_of(resolved).size() : resolved.size());
            continue;
        }
        std::string next = join_path(resolved, name);
        const std::string target = target_of(next);
        if (target.empty()) {
            resolved = std::move(next);
            continue;
        }
        if (++links > most_symlinks) {
            throw Error("the path {} goes through a circle of symlinks", path);
        }
        left.insert(0, target + "/");
        resolved.resize(target.starts_with('/') ? 0 : resolved.size());
    }
    return resolved;
}

std::string join_path(std::string_view folder, std::string_view name) {
    std::string path(folder);
    return path.append(folder.empty() || name.empty() ? "" : "/").append(name);
}

} // namespace rigup
