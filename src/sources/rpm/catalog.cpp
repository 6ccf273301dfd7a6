#include "sources/rpm/catalog.hpp"

#include "base/record_file.hpp"
#include "sources/rpm/relations.hpp"
#include "sources/rpm/xml.hpp"

#include <unordered_map>

namespace rigup::rpm {
namespace {

using distro::Relation;

std::string version_in(const XmlAttributes& attributes) {
    return whole_version(attributes["epoch"], attributes["ver"], attributes["rel"]);
}

/// The flags are EQ, LT, LE, GT and GE.
Relation relation_in(const XmlAttributes& attributes) {
    const std::string_view flags = attributes["flags"];
    Relation relation{.name = std::string(attributes["name"])};
    if (!flags.empty() && !attributes["ver"].empty()) {
        relation.comparison = (flags.contains('E') ? Relation::equal : 0) | (flags.contains('L') ? Relation::less : 0) |
                              (flags.contains('G') ? Relation::greater : 0);
        relation.version = version_in(attributes);
    }
    return relation;
}

class PrimaryReader {
public:
    explicit PrimaryReader(std::string_view arch) : arch_(arch) {}

    void start(std::string_view element, const XmlAttributes& attributes) {
        if (element == "entry") {
            if (relations_ != nullptr) {
                relations_->push_back(relation_in(attributes));
            }
            return;
        }
        relations_ = element == "requires"    ? &details_.requirements
                     : element == "provides"  ? &details_.provides
                     : element == "conflicts" ? &details_.conflicts
                     : element == "obsoletes" ? &details_.obsoletes
                                              : nullptr;
        if (element == "version") {
            package_.version = version_in(attributes);
        } else if (element == "checksum") {
            package_.has_sha256 = attributes["type"] == "sha256";
        } else if (element == "size") {
            details_.size = parse_count(attributes["package"]).value_or(0);
        } else if (element == "location") {
            details_.href = attributes["href"];
            details_.base = attributes["xml:base"];
        }
    }

    void end(std::string_view element, std::string_view text) {
        if (element == "name") {
            package_.name = text;
        } else if (element == "arch") {
            package_.arch = text;
        } else if (element == "checksum") {
            package_.checksum = lowercase(text);
        } else if (element == "license") {
            details_.license = text;
        } else if (element == "file") {
            details_.provides.push_back({.name = std::string(text)});
        } else if (element == "package") {
            keep(std::exchange(package_, {}), std::exchange(details_, {}));
        }
    }

    Catalog finish() {
        sort_unique(catalog_.providers.rows);
        return std::move(catalog_);
    }

private:
    void keep(ListedPackage package, const PackageDetails& details) {
        if (package.arch != arch_ && package.arch != "noarch") {
            return;
        }
        if (package.name.empty() || package.version.empty() || details.href.empty()) {
            throw Error("the package `{}` lacks a name, a version or a location", package.name);
        }
        package.has_sha256 = package.has_sha256 && is_sha256(package.checksum);
        catalog_.providers.add(package.name, catalog_.packages.size());
        for (const auto& provided : details.provides) {
            catalog_.providers.add(provided.name, catalog_.packages.size());
        }
        msgpack::sbuffer packed;
        msgpack::pack(packed, details);
        package.packed_details.assign(packed.data(), packed.size());
        catalog_.packages.push_back(std::move(package));
    }

    std::string_view arch_;
    Catalog catalog_;
    ListedPackage package_;
    PackageDetails details_;
    /// Null within weak dependencies.
    std::vector<Relation>* relations_ = nullptr;
};

} // namespace

void NameTable::add(std::string_view name, size_t package) {
    rows.emplace_back(checksum_of(name), package);
}

std::vector<uint32_t> NameTable::find(std::string_view name) const {
    std::vector<uint32_t> packages;
    for (const auto& row :
         std::ranges::equal_range(rows, checksum_of(name), {}, &std::pair<uint64_t, uint32_t>::first)) {
        packages.push_back(row.second);
    }
    return packages;
}

PackageDetails ListedPackage::details() const {
    PackageDetails unpacked;
    unpack_message(packed_details)->convert(unpacked);
    return unpacked;
}

Catalog read_primary(Source& xml, std::string_view arch) {
    PrimaryReader reader(arch);
    read_xml(xml, "metadata",
             {std::bind_front(&PrimaryReader::start, &reader), std::bind_front(&PrimaryReader::end, &reader)});
    return reader.finish();
}

NameTable read_filelists(Source& xml, const Catalog& catalog) {
    std::unordered_map<std::string_view, size_t> places;
    for (size_t i = 0; i < catalog.packages.size(); ++i) {
        places.emplace(catalog.packages[i].checksum, i);
    }
    NameTable owners;
    auto current = places.end();
    const auto start = [&](std::string_view element, const XmlAttributes& attributes) {
        if (element == "package") {
            current = places.find(lowercase(attributes["pkgid"]));
        }
    };
    const auto end = [&](std::string_view element, std::string_view text) {
        if (element == "file" && current != places.end()) {
            owners.add(text, current->second);
        }
    };
    read_xml(xml, "filelists", {start, end});
    sort_unique(owners.rows);
    return owners;
}

bool is_primary_file(std::string_view path) {
    return path.starts_with("/etc/") || path.contains("bin/") || path == "/usr/lib/sendmail";
}

} // namespace rigup::rpm
