add_library(hashgrove_proto STATIC hashgrove/v1/key.proto hashgrove/v1/batch.proto hashgrove/v1/statement.proto)
protobuf_generate(TARGET hashgrove_proto IMPORT_DIRS "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(hashgrove_proto SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(hashgrove_proto PUBLIC protobuf::libprotobuf)
target_compile_options(hashgrove_proto PRIVATE -w)
# Abseil's packaged libraries link only with NDEBUG.
target_compile_definitions(hashgrove_proto PUBLIC NDEBUG)
optimise_less_for_a_quick_start(-O0 hashgrove_proto)

if(HASHGROVE_SERVER)
  add_library(hashgrove_service_proto STATIC hashgrove/v1/service.proto)
  protobuf_generate(TARGET hashgrove_service_proto IMPORT_DIRS "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(hashgrove_service_proto PUBLIC hashgrove_proto gRPC::grpc++)
  target_compile_options(hashgrove_service_proto PRIVATE -w)

  # The stub, for other programs' clients. The tests and benchmarks call the server through it.
  add_library(hashgrove_service_stub STATIC EXCLUDE_FROM_ALL hashgrove/v1/service.proto)
  protobuf_generate(TARGET hashgrove_service_stub IMPORT_DIRS "${CMAKE_CURRENT_SOURCE_DIR}" LANGUAGE grpc
    GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  target_link_libraries(hashgrove_service_stub PUBLIC hashgrove_service_proto)
  target_compile_options(hashgrove_service_stub PRIVATE -w -O0)
endif()
