# The library that other programs link. It shows only what its headers declare, and those need nothing but the
# standard library.
add_library(hashgrove_api SHARED common.cpp keygen.cpp signing.cpp)
add_library(hashgrove::hashgrove ALIAS hashgrove_api)
target_sources(hashgrove_api PUBLIC FILE_SET HEADERS BASE_DIRS include FILES
  include/hashgrove/common.hpp include/hashgrove/hashgrove.hpp include/hashgrove/keygen.hpp include/hashgrove/signing.hpp)
target_compile_features(hashgrove_api PUBLIC cxx_std_20)
target_compile_definitions(hashgrove_api PRIVATE HASHGROVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hashgrove_api PRIVATE hashgrove)
target_link_options(hashgrove_api PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# Programs keep compiling with later releases, but must be compiled again.
set_target_properties(hashgrove_api PROPERTIES OUTPUT_NAME hashgrove EXPORT_NAME hashgrove
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
compile_in_groups(hashgrove_api)
check_layers_of(hashgrove_api)

# Protobuf ends a process that registers a schema twice, as the library and a gRPC client of ours would. So the
# library's copies get another package name. A macro gives their classes the usual namespace, and these objects
# take the place of hashgrove_proto's.
set(renamed "${CMAKE_CURRENT_BINARY_DIR}/renamed")
add_library(hashgrove_api_proto OBJECT)
foreach(name key batch)
  set(original "${PROJECT_SOURCE_DIR}/proto/hashgrove/v1/${name}.proto")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${original}")
  file(READ "${original}" schema)
  string(REGEX REPLACE "hashgrove([./]v1)" "hashgrove_library\\1" schema "${schema}")
  file(CONFIGURE OUTPUT "${renamed}/hashgrove_library/v1/${name}.proto" CONTENT "@schema@" @ONLY)
  target_sources(hashgrove_api_proto PRIVATE "${renamed}/hashgrove_library/v1/${name}.proto")
endforeach()
protobuf_generate(TARGET hashgrove_api_proto IMPORT_DIRS "${renamed}")
target_include_directories(hashgrove_api_proto PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(hashgrove_api_proto PRIVATE hashgrove_library=hashgrove NDEBUG)
target_compile_options(hashgrove_api_proto PRIVATE -w)
target_link_libraries(hashgrove_api_proto PRIVATE protobuf::libprotobuf)
target_sources(hashgrove_api PRIVATE $<TARGET_OBJECTS:hashgrove_api_proto>)
