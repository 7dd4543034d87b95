# One translation unit for each instruction set, chosen at run time. Nothing else may get these flags.
if(HASHGROVE_PROCESSOR STREQUAL "arm")
  set(lanes arm/neon.cpp arm/sha2.cpp arm/sha3.cpp)
  set(lyra2_paths arm/lyra2_neon.cpp)
  set_source_files_properties(arm/sha2.cpp PROPERTIES COMPILE_OPTIONS -march=armv8-a+sha2)
  set_source_files_properties(arm/sha3.cpp PROPERTIES COMPILE_OPTIONS -march=armv8.2-a+sha3)
else()
  set(lanes x86/sha_ni.cpp x86/avx2.cpp x86/avx512.cpp x86/avx512x2.cpp)
  set(lyra2_paths x86/lyra2_sse2.cpp x86/lyra2_avx2.cpp)
  set_source_files_properties(x86/sha_ni.cpp PROPERTIES COMPILE_OPTIONS "-msha;-msse4.1")
  # GCC's own order of the instructions is slower than the one written.
  set_property(SOURCE x86/sha_ni.cpp APPEND PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns2>)
  set_source_files_properties(x86/avx2.cpp x86/lyra2_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(x86/avx512.cpp x86/avx512x2.cpp PROPERTIES COMPILE_OPTIONS -mavx512f)
  set_property(SOURCE x86/avx512x2.cpp APPEND PROPERTY COMPILE_OPTIONS ${HASHGROVE_PAIR_TUNING})
endif()
add_library(hashgrove_lanes OBJECT cpu/one_lane.cpp cpu/portable.cpp ${lanes})
if(HASHGROVE_QUICK_START)
  # Only the best vectors of this CPU, and its SHA-256 unit, get a copy of SHA-256 in each inner loop. The other paths
  # give the same bytes more slowly, and compile in half the time.
  file(READ /proc/cpuinfo cpu)
  set(compact cpu/portable.cpp ${lanes})
  if(HASHGROVE_PROCESSOR STREQUAL "arm")
    list(FILTER compact EXCLUDE REGEX arm/)
  elseif(cpu MATCHES " avx512f ")
    list(FILTER compact EXCLUDE REGEX avx512)
  elseif(cpu MATCHES " avx2 ")
    list(FILTER compact EXCLUDE REGEX avx2)
  else()
    list(FILTER compact EXCLUDE REGEX portable)
  endif()
  if(cpu MATCHES " sha_ni ")
    list(FILTER compact EXCLUDE REGEX sha_ni)
  endif()
  set_source_files_properties(${compact} PROPERTIES COMPILE_DEFINITIONS HASHGROVE_COMPACT_LANES)
  set_property(SOURCE ${compact} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()
# Optimised in every build type: unoptimised, their frames are deeper than wipe_stack() reaches.
target_compile_options(hashgrove_lanes PRIVATE -O2)
if(HASHGROVE_SANITIZE)
  # Instrumented, each takes minutes to compile and is many times slower. They differ only in their width, so the
  # kernels' tests bring an instrumented `portable`, which stands for all.
  target_compile_options(hashgrove_lanes PRIVATE -fno-sanitize=all)
else()
  target_compile_options(hashgrove_lanes PRIVATE -Wframe-larger-than=98304)
endif()

add_library(hashgrove_lyra2_paths OBJECT lyra2/portable.cpp ${lyra2_paths})
target_compile_options(hashgrove_lyra2_paths PRIVATE -O2)

add_library(hashgrove_kernels STATIC
  backend.cpp chain_backend.cpp secret.cpp cpu/cpu_backend.cpp cpu/cpu_chains.cpp cpu/instruction_sets.cpp
  cpu/share_dealer.cpp cuda/variants.cpp lyra2/lyra2.cpp ${HASHGROVE_PROCESSOR}/processor.cpp
  $<TARGET_OBJECTS:hashgrove_lanes> $<TARGET_OBJECTS:hashgrove_lyra2_paths>)
target_link_libraries(hashgrove_kernels PRIVATE OpenMP::OpenMP_CXX)
compile_in_groups(hashgrove_kernels)

if(HASHGROVE_CUDA)
  # Apart from the CUDA runtime, so that the tests can link the same objects with the simulator.
  add_library(hashgrove_gpu_code OBJECT cuda/plain_kernels.cu cuda/tuned_kernels.cu cuda/device_memory.cu)
  target_compile_options(hashgrove_gpu_code PRIVATE -Xcompiler=-Wall,-Wextra)
  # No request has 2^31 words, and a kernel for more could never be tested.
  target_compile_definitions(hashgrove_gpu_code PRIVATE THRUST_FORCE_32_BIT_OFFSET_TYPE)
  # Only where the kernels are known to fit: a spill must not stop a build for another card.
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL "90")
    target_compile_options(hashgrove_gpu_code PRIVATE -Xptxas=--warn-on-spills)
  endif()
  add_library(hashgrove_gpu_host OBJECT cuda/cuda_backend.cpp cuda/workspace.cpp)
  target_link_libraries(hashgrove_gpu_host PUBLIC CUDA::toolkit)

  add_library(hashgrove_cuda STATIC $<TARGET_OBJECTS:hashgrove_gpu_code> $<TARGET_OBJECTS:hashgrove_gpu_host>)
  target_link_libraries(hashgrove_cuda PRIVATE CUDA::cudart_static)
else()
  add_library(hashgrove_cuda STATIC cuda/absent.cpp)
endif()
target_link_libraries(hashgrove_cuda PUBLIC hashgrove_kernels)
