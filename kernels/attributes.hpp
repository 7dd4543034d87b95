// Annotations that let one source serve nvcc and the host compilers.
#pragma once

#ifdef __CUDACC__
#define HG_INLINE __host__ __device__ __forceinline__
#define HG_OUTLINE __host__ __device__ __noinline__
#else
#define HG_INLINE [[gnu::always_inline]] inline
#define HG_OUTLINE [[gnu::noinline]]
#endif

#ifdef __CUDA_ARCH__
#define HG_UNROLL _Pragma("unroll")
#define HG_KEEP_LOOP _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define HG_UNROLL
#define HG_KEEP_LOOP
#else
#define HG_UNROLL _Pragma("GCC unroll 32")
#define HG_KEEP_LOOP _Pragma("GCC unroll 1")
#endif
