add_executable(hashgrove_bench bare_hash.cpp bare_sha_ni.cpp big_batch_benchmarks.cpp command_benchmarks.cpp
  giant_benchmarks.cpp
  kernel_benchmarks.cpp main.cpp passphrase_benchmarks.cpp program.cpp scheme_benchmarks.cpp signers.cpp
  signing_benchmarks.cpp thread_benchmarks.cpp timing.cpp)
set_source_files_properties(bare_sha_ni.cpp PROPERTIES COMPILE_OPTIONS "-msha;-msse4.1")
set_target_properties(hashgrove_bench PROPERTIES OUTPUT_NAME hashgrove-bench)
if(HASHGROVE_SERVER)
  target_sources(hashgrove_bench PRIVATE replica_benchmarks.cpp served.cpp service_benchmarks.cpp)
  target_compile_definitions(hashgrove_bench PRIVATE HASHGROVE_SERVER)
  target_link_libraries(hashgrove_bench PRIVATE hashgrove_server hashgrove_service_stub)
endif()
target_compile_definitions(hashgrove_bench PRIVATE HASHGROVE_MPIRUN="${MPIEXEC_EXECUTABLE}")
target_link_libraries(hashgrove_bench PRIVATE hashgrove benchmark::benchmark OpenMP::OpenMP_CXX)
compile_in_groups(hashgrove_bench)

function(add_bare_loop name target bytes)
  add_library(bare_${name} OBJECT bare_lanes.cpp)
  target_compile_definitions(bare_${name} PRIVATE BARE_FUNCTION=bare_${name} BARE_TARGET=${target} BARE_BYTES=${bytes})
  target_compile_options(bare_${name} PRIVATE ${ARGN})
  target_link_libraries(hashgrove_bench PRIVATE bare_${name})
endfunction()

add_bare_loop(portable VectorTarget 16)
add_bare_loop(avx2 VectorTarget 32 -mavx2)
add_bare_loop(avx512 VectorTarget 64 -mavx512f)
add_bare_loop(avx512x2 PairTarget 64 -mavx512f ${HASHGROVE_PAIR_TUNING})
