add_executable(hashgrove_fuzz entry.cpp targets.cpp)
target_link_libraries(hashgrove_fuzz PRIVATE hashgrove)
target_link_options(hashgrove_fuzz PRIVATE -fsanitize=fuzzer)
