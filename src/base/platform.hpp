#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace rigup {

/// A target, and what each ecosystem calls it.
struct Platform {
    enum class System : uint8_t { linux, macos, windows };

    std::string_view name;
    System system = System::linux;
    /// As `uname -m` says on Linux.
    std::string_view processor;
    std::string_view conda_subdir;
    /// In NVIDIA's redist manifests; empty where there is no CUDA.
    std::string_view nvidia_name;
    /// The folder under `targets` in a CUDA toolkit.
    std::string_view cuda_target;

    /// Also takes other ecosystems' names, such as linux-64 and linux/arm64.
    static Platform parse(std::string_view text);
    static Platform host();

    bool is_linux() const { return system == System::linux; }
    bool operator==(const Platform& other) const { return name == other.name; }
    auto operator<=>(const Platform& other) const { return name <=> other.name; }
};

} // namespace rigup
