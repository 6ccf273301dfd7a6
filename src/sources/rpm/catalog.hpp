#pragma once

// primary.xml and filelists.xml, in a form that is quick to load and to search.
#include "base/stream.hpp"
#include "sources/distro/index.hpp"

namespace rigup::rpm {

/// From names, by their checksums, to packages, by their places in a catalog.
struct NameTable {
    /// Sorted once all are added.
    std::vector<std::pair<uint64_t, uint32_t>> rows;

    void add(std::string_view name, size_t package);
    std::vector<uint32_t> find(std::string_view name) const;

    auto fields(this auto& self) { return std::tie(self.rows); }
};

/// What is needed only of the few packages that a request reaches.
struct PackageDetails {
    std::string href;
    /// The folder of `href`, where that is not the repository.
    std::string base;
    uint64_t size = 0;
    std::string license;
    std::vector<distro::Relation> requirements;
    /// With the files that primary.xml lists.
    std::vector<distro::Relation> provides;
    std::vector<distro::Relation> conflicts;
    std::vector<distro::Relation> obsoletes;

    auto fields(this auto& self) {
        return std::tie(self.href, self.base, self.size, self.license, self.requirements, self.provides, self.conflicts,
                        self.obsoletes);
    }
};

struct ListedPackage {
    std::string name;
    std::string version;
    std::string arch;
    std::string checksum;
    bool has_sha256 = false;
    std::string packed_details;

    PackageDetails details() const;

    auto fields(this auto& self) {
        return std::tie(self.name, self.version, self.arch, self.checksum, self.has_sha256, self.packed_details);
    }
};

struct Catalog {
    std::vector<ListedPackage> packages;
    NameTable providers;

    auto fields(this auto& self) { return std::tie(self.packages, self.providers); }
};

/// Keeps the packages for `arch` and for none.
Catalog read_primary(Source& xml, std::string_view arch);
/// The owners of every file.
NameTable read_filelists(Source& xml, const Catalog& catalog);
/// Whether primary.xml is sure to list the file.
bool is_primary_file(std::string_view path);

} // namespace rigup::rpm
