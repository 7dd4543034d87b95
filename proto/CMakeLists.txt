add_library(hashgrove_proto STATIC hashgrove/v1/key.proto hashgrove/v1/batch.proto)
protobuf_generate(TARGET hashgrove_proto IMPORT_DIRS "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(hashgrove_proto SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(hashgrove_proto PUBLIC protobuf::libprotobuf)
target_compile_options(hashgrove_proto PRIVATE -w)
# Abseil's packaged libraries link only with NDEBUG.
target_compile_definitions(hashgrove_proto PUBLIC NDEBUG)
