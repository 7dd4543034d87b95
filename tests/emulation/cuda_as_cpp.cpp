#include "kernels/cuda/cuda_backend.cu"  // NOLINT(bugprone-suspicious-include): the point of the emulation
