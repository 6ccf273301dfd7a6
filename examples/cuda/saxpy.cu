// Computes y = a * x + y on the GPU and checks every element.

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

namespace {

constexpr int count = 1 << 20;
constexpr int threads_per_block = 256;

__global__ void saxpy(float a, const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        y[i] = a * x[i] + y[i];
    }
}

void check(cudaError_t status, const char* step) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "saxpy: %s failed: %s\n", step, cudaGetErrorString(status));
        std::exit(EXIT_FAILURE);
    }
}

int count_wrong_elements() {
    float* x = nullptr;
    float* y = nullptr;
    check(cudaMallocManaged(&x, count * sizeof(float)), "allocating x");
    check(cudaMallocManaged(&y, count * sizeof(float)), "allocating y");
    for (int i = 0; i < count; ++i) {
        x[i] = static_cast<float>(i);
        y[i] = 1.0F;
    }

    saxpy<<<(count + threads_per_block - 1) / threads_per_block, threads_per_block>>>(2.0F, x, y);
    check(cudaGetLastError(), "launching the kernel");
    check(cudaDeviceSynchronize(), "running the kernel");

    // These are whole numbers below 2^24, which a float holds exactly.
    int wrong = 0;
    for (int i = 0; i < count; ++i) {
        wrong += y[i] != static_cast<float>(2 * i + 1);
    }
    check(cudaFree(x), "freeing x");
    check(cudaFree(y), "freeing y");
    return wrong;
}

} // namespace

int main() {
    std::printf("saxpy: built by nvcc %d.%d\n", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);

    cudaDeviceProp device{};
    if (const cudaError_t status = cudaGetDeviceProperties(&device, 0); status != cudaSuccess) {
        std::printf("saxpy: no usable GPU, so the kernel did not run (%s)\n", cudaGetErrorString(status));
        return EXIT_SUCCESS;
    }
    if (cudaFuncAttributes kernel{}; cudaFuncGetAttributes(&kernel, saxpy) == cudaErrorNoKernelImageForDevice) {
        std::printf("saxpy: not built for %s (sm_%d%d), so the kernel did not run\n", device.name, device.major,
                    device.minor);
        return EXIT_SUCCESS;
    }

    const int wrong = count_wrong_elements();
    std::printf("saxpy: %d of %d elements are right on %s\n", count - wrong, count, device.name);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
