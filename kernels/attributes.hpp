// Annotations that let one source serve nvcc and the host compilers.
#pragma once

#ifdef __CUDACC__
#define HG_INLINE __host__ __device__ __forceinline__
#define HG_OUTLINE __host__ __device__ __noinline__
#define HG_OUTLINE_ON_CPU HG_INLINE
#define HG_TABLE static __constant__ const  // for a table that a loop's counter indexes
#else
#if defined(HASHGROVE_QUICK_BUILD) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HG_INLINE inline  // For tests only, where forcing it would take minutes to compile.
#else
#define HG_INLINE [[gnu::always_inline]] inline
#endif
#define HG_OUTLINE [[gnu::noinline]]
#define HG_OUTLINE_ON_CPU HG_OUTLINE
#define HG_TABLE inline constexpr
#endif

#ifdef __CUDA_ARCH__
#define HG_UNROLL _Pragma("unroll")
#define HG_KEEP_LOOP _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define HG_UNROLL
#define HG_KEEP_LOOP
#else
#define HG_UNROLL _Pragma("GCC unroll 64")
#define HG_KEEP_LOOP _Pragma("GCC unroll 1")
#endif

namespace hashgrove {

#ifdef __CUDA_ARCH__
constexpr bool compiling_for_gpu = true;
#else
constexpr bool compiling_for_gpu = false;
#endif

}  // namespace hashgrove
