# Every operation. The programs link these archives, so that they start without looking for another library.
add_library(hashgrove_operations STATIC
  batch_report.cpp catalogue.cpp check.cpp common.cpp copying.cpp crosscheck.cpp export.cpp guard.cpp
  inspect.cpp kat.cpp key_access.cpp key_state.cpp keygen.cpp list.cpp plan.cpp sealing_passphrase.cpp
  sign_files.cpp signature_supply.cpp signing.cpp wanted_keys.cpp custody.cpp report.cpp report_page.cpp statement_info.cpp
  certificates.cpp import.cpp requests.cpp)
target_link_libraries(hashgrove_operations PRIVATE hashgrove_host nlohmann_json::nlohmann_json)

add_library(hashgrove_cluster STATIC cluster/cluster.cpp cluster/coordinator.cpp cluster/messages.cpp cluster/worker.cpp)
target_link_libraries(hashgrove_cluster PRIVATE hashgrove_operations hashgrove_host nlohmann_json::nlohmann_json)
set(archives hashgrove_operations hashgrove_cluster)

# A library that other programs link. It shows only what the public headers declare, and those need nothing but the
# standard library. Programs keep compiling with later releases, but must be compiled again.
function(add_public_library target name)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")  # A target needs a source.
  add_library(${target} SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  add_library(hashgrove::${name} ALIAS ${target})
  # Not by a pattern, which ninja would look at before every command of ./run.
  set(headers audit batch cluster common custody errors events hashgrove interchange keygen limits passphrase pki service signing text)
  list(TRANSFORM headers REPLACE ".+" "${PROJECT_SOURCE_DIR}/include/hashgrove/\\0.hpp")
  target_sources(${target} PUBLIC FILE_SET HEADERS BASE_DIRS "${PROJECT_SOURCE_DIR}/include" FILES ${headers})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PRIVATE ${archives} hashgrove)
  foreach(archive ${archives})
    set_property(TARGET ${target} PROPERTY LINK_LIBRARY_OVERRIDE_${archive} WHOLE_ARCHIVE)
  endforeach()
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  string(REPLACE "-hashgrove" "" file_name "hashgrove-${name}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name} EXPORT_NAME ${name}
    LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  check_layers_of(${target})
endfunction()

add_public_library(hashgrove_api hashgrove)
if(HASHGROVE_SERVER)
  add_library(hashgrove_service_operations STATIC service/jobs.cpp service/submit.cpp)
  target_link_libraries(hashgrove_service_operations PRIVATE hashgrove_operations hashgrove_server)
  list(APPEND archives hashgrove_service_operations)
  add_public_library(hashgrove_service_api service)
endif()

compile_as_one(${archives})
# They only tie together what lies below them.
foreach(target ${archives})
  target_compile_options(${target} PRIVATE $<IF:$<BOOL:${HASHGROVE_SANITIZE}>,-O0,-O1>)
endforeach()
optimise_less_for_a_quick_start(-O0 ${archives})

# Protobuf ends a process that registers a schema twice, as the library and a gRPC client of ours would. So the
# library's copies get another package name. A macro gives their classes the usual namespace, and these objects
# take the place of hashgrove_proto's.
set(renamed "${CMAKE_CURRENT_BINARY_DIR}/renamed")
add_library(hashgrove_api_proto OBJECT)
foreach(name key batch statement)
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
