#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

// What rigup knows of CUDA, as data. A release newer than these rows is not refused: it is only checked less.

namespace rigup {

struct CudaRelease {
    std::string_view version;
    int newest_gcc;
};

inline constexpr int oldest_gcc_for_cuda = 6;

// 11.4 and 11.5 accept only early builds of GCC 11.
inline constexpr std::array cuda_releases = std::to_array<CudaRelease>({
    {"11.0", 9},  {"11.1", 10}, {"11.2", 10}, {"11.3", 10}, {"11.4", 10}, {"11.5", 10}, {"11.6", 11}, {"11.7", 11},
    {"11.8", 11}, {"12.0", 12}, {"12.1", 12}, {"12.2", 12}, {"12.3", 12}, {"12.4", 13}, {"12.5", 13}, {"12.6", 13},
    {"12.8", 14}, {"12.9", 14}, {"13.0", 15}, {"13.1", 15}, {"13.2", 15}, {"13.3", 15},
});

struct CudaArchitecture {
    std::string_view capability;
    std::string_view since;
    /// The first release without it.
    std::string_view until;
};

inline constexpr std::array cuda_architectures = std::to_array<CudaArchitecture>({
    {"3.5", "11.0", "12.0"}, {"3.7", "11.0", "12.0"}, {"5.0", "11.0", "13.0"},  {"5.2", "11.0", "13.0"},
    {"5.3", "11.0", "13.0"}, {"6.0", "11.0", "13.0"}, {"6.1", "11.0", "13.0"},  {"6.2", "11.0", "13.0"},
    {"7.0", "11.0", "13.0"}, {"7.2", "11.0", "13.0"}, {"7.5", "11.0"},          {"8.0", "11.0"},
    {"8.6", "11.1"},         {"8.7", "11.4"},         {"8.8", "13.0"},          {"8.9", "11.8"},
    {"9.0", "11.8"},         {"10.0", "12.8"},        {"10.1", "12.8", "13.0"}, {"10.3", "12.9"},
    {"10.7", "13.4"},        {"11.0", "13.0"},        {"12.0", "12.8"},         {"12.1", "12.9"},
});

struct CudaArchitectureSuffix {
    char letter;
    std::string_view since;
    std::string_view oldest_capability;
};

inline constexpr std::array cuda_architecture_suffixes =
    std::to_array<CudaArchitectureSuffix>({{'a', "12.0", "9.0"}, {'f', "12.9", "10.0"}});

/// A word of `cuda.packages`.
struct CudaComponent {
    enum class Form : uint8_t {
        /// One conda package; `-dev` means the same.
        single,
        /// conda has NAME, NAME-dev and NAME-static.
        split,
        /// A product with versions of its own, such as cuDNN.
        product,
    };
    std::string_view word;
    Form form;
    /// `{}` stands for the platform's subdir.
    std::string_view conda;
    /// The names in NVIDIA's manifests: the first that a release has.
    std::string_view redist;
    /// Words that NVIDIA's archives need with it, where the release has them. conda's packages say so themselves.
    std::string_view needs;
};

inline constexpr std::array cuda_components = [] {
    using enum CudaComponent::Form;
    return std::to_array<CudaComponent>({
        {"nvcc", single, "cuda-nvcc", "cuda_nvcc", "cudart cccl crt nvvm"},
        {"cudart", split, "cuda-cudart", "cuda_cudart", "cccl crt culibos"},
        {"cccl", single, "cuda-cccl_{}", "cccl cuda_cccl"},
        {"crt", single, "cuda-crt-dev_{}", "cuda_crt cuda_nvcc"},
        {"nvvm", single, "cuda-nvvm-impl", "libnvvm cuda_nvcc"},
        {"culibos", single, "cuda-cudart-static", "cuda_culibos cuda_cudart"},
        {"driver", single, "cuda-driver-dev", "cuda_cudart"},
        {"nvptxcompiler", single, "libnvptxcompiler-dev", "libnvptxcompiler cuda_nvcc"},
        {"nvrtc", split, "cuda-nvrtc", "cuda_nvrtc"},
        {"nvjitlink", split, "libnvjitlink", "libnvjitlink"},
        {"nvfatbin", split, "libnvfatbin", "libnvfatbin"},
        {"cublas", split, "libcublas", "libcublas", "cudart nvrtc"},
        {"cusparse", split, "libcusparse", "libcusparse", "cudart nvjitlink"},
        {"cusolver", split, "libcusolver", "libcusolver", "cudart cublas cusparse"},
        {"cufft", split, "libcufft", "libcufft", "cudart"},
        {"curand", split, "libcurand", "libcurand", "cudart"},
        {"cufile", split, "libcufile", "libcufile", "cudart"},
        {"npp", split, "libnpp", "libnpp", "cudart"},
        {"nvjpeg", split, "libnvjpeg", "libnvjpeg", "cudart"},
        {"cupti", split, "cuda-cupti", "cuda_cupti"},
        {"nvtx", split, "cuda-nvtx", "cuda_nvtx"},
        {"opencl", split, "cuda-opencl", "cuda_opencl"},
        {"nvml", single, "cuda-nvml-dev", "cuda_nvml_dev"},
        {"profiler-api", single, "cuda-profiler-api", "cuda_profiler_api cuda_nvprof"},
        {"cuobjdump", single, "cuda-cuobjdump", "cuda_cuobjdump"},
        {"cuxxfilt", single, "cuda-cuxxfilt", "cuda_cuxxfilt"},
        {"nvdisasm", single, "cuda-nvdisasm", "cuda_nvdisasm"},
        {"nvprune", single, "cuda-nvprune", "cuda_nvprune"},
        {"nvprof", single, "cuda-nvprof", "cuda_nvprof"},
        {"gdb", single, "cuda-gdb", "cuda_gdb"},
        {"sanitizer-api", single, "cuda-sanitizer-api", "cuda_sanitizer_api"},
        {"cudnn", product, "cudnn", "cudnn"},
        {"cutensor", product, "cutensor", "libcutensor", "cublas"},
        {"nccl", product, "nccl", ""},
    });
}();

/// Other names that people know the components by.
inline constexpr std::array cuda_component_aliases = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"thrust", "cccl"}, {"cub", "cccl"}, {"sanitizer", "sanitizer-api"}, {"compute-sanitizer", "sanitizer-api"}});

struct RedistProduct {
    std::string_view name;
    /// Manifests that are known to exist. The server's own listing adds to them.
    std::string_view labels;
};

inline constexpr std::array redist_products = std::to_array<RedistProduct>({
    {"cuda", "11.4.2 11.4.3 11.4.4 11.5.0 11.5.1 11.5.2 11.6.0 11.6.1 11.6.2 11.7.0 11.7.1 11.8.0 12.0.0 12.0.1 12.1.0 "
             "12.1.1 12.2.0 12.2.1 12.2.2 12.3.0 12.3.1 12.3.2 12.4.0 12.4.1 12.5.0 12.5.1 12.6.0 12.6.1 12.6.2 12.6.3 "
             "12.8.0 12.8.1 12.8.2 12.9.0 12.9.1 12.9.2 13.0.0 13.0.1 13.0.2 13.0.3 13.1.0 13.1.1 13.1.2 13.2.0 13.2.1 "
             "13.2.2 13.3.0 13.3.1"},
    {"cudnn", "8.9.4.25 8.9.6 8.9.7.29 9.14.0"},
    {"cutensor", "2.0.2.1 2.3.0"},
});

inline constexpr std::string_view oldest_cuda_in_conda = "12.0";
inline constexpr std::string_view oldest_cuda_in_redist = "11.4.2";

/// The headers that torch's own headers include.
inline constexpr std::array cuda_packages_for_torch{"cublas-dev", "cusparse-dev", "cusolver-dev"};

} // namespace rigup
