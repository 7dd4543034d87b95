# What a cross build can make of the benchmarks, since it has no Google Benchmark.
add_executable(hashgrove_leaves EXCLUDE_FROM_ALL leaves.cpp)
target_link_libraries(hashgrove_leaves PRIVATE hashgrove)
set_target_properties(hashgrove_leaves PROPERTIES OUTPUT_NAME hashgrove-leaves)

add_library(arm_bare_loops OBJECT EXCLUDE_FROM_ALL bare_loops.cpp)
target_compile_options(arm_bare_loops PRIVATE -march=armv8-a+sha2)
