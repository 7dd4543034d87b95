add_executable(hashgrove_fuzz entry.cpp targets.cpp)
target_link_libraries(hashgrove_fuzz PRIVATE hashgrove)
target_link_options(hashgrove_fuzz PRIVATE -fsanitize=fuzzer)
set_property(SOURCE "${PROJECT_SOURCE_DIR}/host/schemes/table.cpp" TARGET_DIRECTORY hashgrove_trees APPEND PROPERTY
  COMPILE_OPTIONS "-fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/untraced.txt")
