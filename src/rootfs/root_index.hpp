#pragma once

#include "base/package.hpp"

namespace rigup {

/// What a base image holds once its layers are applied, without its files' content.
struct RootIndex {
    struct Item {
        /// Without its path, which is the key.
        Entry entry;
        /// Which member of which layer has a file's content. Hard links have the same.
        uint32_t layer = 0;
        uint32_t member = 0;

        auto fields(this auto& self) { return std::tie(self.entry, self.layer, self.member); }
    };

    /// By path, with no leading slash and no symlink among the folders.
    std::map<std::string, Item> items;
    /// Empty for a root with no GNU C library.
    std::string glibc;

    /// `layers` are tar files, the lowest first.
    static RootIndex read(const std::vector<fs::path>& layers);

    /// Follows symlinks as the kernel would inside the root. What does not exist is taken as it is written.
    std::string resolve(std::string_view path) const;
    /// The same, but for the last name, which may be a symlink itself.
    std::string place_of(std::string_view path) const;
    void erase_content(const std::string& folder);
    /// After following symlinks; null when there is nothing.
    const Entry* find(std::string_view path) const;
    Strings children_of(const std::string& folder) const;

    auto fields(this auto& self) { return std::tie(self.items, self.glibc); }
};

/// Shows `visit` the content of each file with all its paths, from several threads.
void for_each_file(const RootIndex& index, const std::vector<fs::path>& layers,
                   const std::function<void(const Strings&, const Entry&, Source&)>& visit);

/// Writes the root into an empty folder. Everything belongs to the caller, and can be read and removed by them.
void extract_root(const RootIndex& index, const std::vector<fs::path>& layers, const fs::path& folder);

} // namespace rigup
