// torch/extension.h would take minutes to compile. CUDAContextLight.h is the header that needs
// those of cuBLAS, cuSPARSE and cuSOLVER.
#include <ATen/core/Tensor.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

void launch_double_each(float* values, long count, cudaStream_t stream);

TORCH_LIBRARY(doubler, library) {
    library.def("double_in_place", [](const at::Tensor& values) {
        launch_double_each(values.data_ptr<float>(), values.numel(), c10::cuda::getCurrentCUDAStream());
    });
}
