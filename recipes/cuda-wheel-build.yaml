# Builds wheels of CUDA extensions that use cuBLAS, cuSOLVER or cuSPARSE.
python: 3.12
gcc: 13
cuda:
  version: 12.9
  packages: [nvcc, cublas-dev, cusolver-dev, cusparse-dev]
conda: [cmake, ninja]
