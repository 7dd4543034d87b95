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
