#pragma once

#include "base/location.hpp"
#include "base/platform.hpp"
#include "base/text.hpp"

#include <memory>

namespace rigup {

/// One file to download, pinned by its hash.
struct Artifact {
    /// In the order of installation.
    enum class Kind : uint8_t { deb, rpm, conda, archive, wheel, sdist };

    Kind kind = Kind::conda;
    std::string name;
    std::string version;
    /// conda's build string, a wheel's tags, or the architecture of a deb or an rpm.
    std::string build;
    Location location;
    std::string sha256;
    uint64_t size = 0;
    /// Each starts with a package's name.
    Strings depends;
    std::string license;

    // Conda packages only.
    uint64_t build_number = 0;
    Strings constrains;
    std::string md5;
    std::string noarch;
    /// Where this Python keeps its packages, if not in the usual place.
    std::string site_packages;

    // Archives only.
    uint64_t strip = 0;
    std::string into;

    // Debs and rpms only.
    /// The same file at other addresses, each a source and a path.
    Strings mirrors;

    bool is_system_package() const { return kind == Kind::deb || kind == Kind::rpm; }
    /// One of NVIDIA's components, which has a layout of its own.
    bool is_redist() const { return kind == Kind::archive && !version.empty(); }
    /// Tells artifacts apart within a lock.
    std::string id() const;
    std::string file_name() const;
    /// "name version".
    std::string title() const;
    Strings dependency_names() const;

    bool operator==(const Artifact&) const = default;
};

std::string_view name_of(Artifact::Kind kind);

using ArtifactPtr = std::shared_ptr<const Artifact>;
using Artifacts = std::vector<ArtifactPtr>;

/// What one platform and variant of a recipe resolved to.
struct Toolchain {
    Platform platform;
    StringMap variant;
    /// The recipe's keys that decided the result. While they stay the same, the toolchain is up to date.
    StringMap inputs;
    /// From each package that was asked for to the recipe's key that asked.
    StringMap requested;
    /// What resolving settled beyond packages, such as `torch-backend`.
    StringMap choices;
    /// Sorted by kind, then name.
    Artifacts packages;

    /// Null when there is no such package.
    const Artifact* find(Artifact::Kind kind, std::string_view name) const;
    /// Whether its debs or rpms go into a root.
    bool has_root() const;
    /// Those debs or rpms, and all the other packages.
    Artifacts root_packages() const;
    Artifacts prefix_packages() const;
    void sort_packages();
};

inline constexpr const char* base_digest_choice = "base-digest";
inline constexpr const char* base_glibc_choice = "base-glibc";
/// Such as `debian-12` or `almalinux-8`, for a toolchain whose debs or rpms go into a root and not into the prefix.
inline constexpr const char* distribution_choice = "distribution";
/// The base's packages that the toolchain's replace under other names, with spaces between.
inline constexpr const char* removed_packages_choice = "removed-packages";
/// The line of sources.list for a root that is bootstrapped, with a source's name for its address.
inline constexpr const char* apt_source_choice = "apt-source";
/// Where toolkits and compilers from debs or rpms are, relative to the root that they are unpacked in.
inline constexpr const char* cuda_home_choice = "cuda-home";
inline constexpr const char* rocm_home_choice = "rocm-home";
inline constexpr const char* cxx_choice = "cxx";
inline constexpr const char* torch_backend_choice = "torch-backend";

struct Lock {
    std::vector<Toolchain> toolchains;

    const Toolchain* find(const Platform& platform, const StringMap& variant) const;
};

/// `a=1,b=2`, as --variant takes it.
std::string variant_text(const StringMap& variant);
/// "linux-x86_64 (a=1,b=2)".
std::string target_text(const Platform& platform, const StringMap& variant);

} // namespace rigup
