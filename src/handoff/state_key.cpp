#include "handoff/state_key.hpp"

#include "base/digest.hpp"
#include "handoff/path_moves.hpp"
#include "lock/lock_file.hpp"

#include <array>

namespace rigup {

std::string lock_digest(const Toolchain& toolchain) {
    return sha256_of(format_lock({{toolchain}}));
}

StringMap compiler_settings(const Variables& variables, const StringMap& places) {
    constexpr std::array names{"CC",
                               "CFLAGS",
                               "CMAKE_ARGS",
                               "CPPFLAGS",
                               "CUDAARCHS",
                               "CUDAFLAGS",
                               "CXX",
                               "CXXFLAGS",
                               "HIPFLAGS",
                               "LDFLAGS",
                               "CUDACXX",
                               "CUDAHOSTCXX",
                               "NVCC_APPEND_FLAGS",
                               "NVCC_PREPEND_FLAGS",
                               "PYTORCH_ROCM_ARCH",
                               "TORCH_CUDA_ARCH_LIST"};
    StringMap roles;
    for (const auto& [role, path] : places) {
        roles[role] = role;
    }
    const PathMoves to_roles(places, roles);
    StringMap settings;
    for (const char* name : names) {
        if (const std::string value = value_of(variables, name); !value.empty()) {
            settings[name] = sha256_of(to_roles.applied_to(value));
        }
    }
    return settings;
}

} // namespace rigup
