#include "rootfs/system_files.hpp"

#include <array>

namespace rigup {

bool SystemFiles::is_system_file(std::string_view path) {
    constexpr std::array folders = std::to_array<std::string_view>(
        {"etc/", "usr/lib/os-release/", "usr/lib/sysimage/", "usr/share/keyrings/", "usr/share/pki/",
         "usr/share/distribution-gpg-keys/", "usr/share/dnf5/", "usr/share/rpm/", "var/lib/dpkg/", "var/lib/rpm/"});
    const std::string slashed = std::string(path) + "/";
    return std::ranges::any_of(folders,
                               [&](auto folder) { return slashed.starts_with(folder) || folder.starts_with(slashed); });
}

std::optional<fs::path> SystemFiles::locate(std::string_view path) const {
    const std::string real = index_->resolve(path);
    const Entry* entry = index_->find(real);
    return entry != nullptr && entry->kind == EntryKind::file && is_system_file(real) ? std::optional(folder_ / real)
                                                                                      : std::nullopt;
}

std::string SystemFiles::read(std::string_view path) const {
    const auto file = locate(path);
    return file ? read_file(*file) : "";
}

Strings SystemFiles::list(std::string_view folder) const {
    return index_->children_of(index_->resolve(folder));
}

StringMap SystemFiles::os_release() const {
    StringMap fields;
    for (const auto& line : lines_of(read(locate("etc/os-release") ? "etc/os-release" : "usr/lib/os-release"))) {
        const auto [name, value] = cut(line, "=");
        fields[std::string(trim(name))] = trim(value, " \"'");
    }
    return fields;
}

} // namespace rigup
