#include <cuda_runtime.h>

__global__ void double_each(float* values, long count) {
    const long index = blockIdx.x * static_cast<long>(blockDim.x) + threadIdx.x;
    if (index < count) {
        values[index] *= 2;
    }
}

void launch_double_each(float* values, long count, cudaStream_t stream) {
    constexpr long block = 256;
    double_each<<<(count + block - 1) / block, block, 0, stream>>>(values, count);
}
