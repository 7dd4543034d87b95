include(GoogleTest)
set(HASHGROVE_VECTORS "${PROJECT_SOURCE_DIR}/../shared/vectors" CACHE PATH
    "A folder of more known answers than the project ships (see docs/development.md); without one, those tests are skipped")
find_program(HASHGROVE_OPENSSL openssl HINTS "${OPENSSL_INCLUDE_DIR}/../bin" REQUIRED)
find_program(HASHGROVE_GRPCURL grpcurl)
if(HASHGROVE_SERVER)
  find_program(HASHGROVE_POSTGRES postgres REQUIRED)
endif()
hashgrove_require(Python3 3.9 COMPONENTS Interpreter)
if(HASHGROVE_CUDA)
  find_program(HASHGROVE_CUOBJDUMP cuobjdump HINTS "${CUDAToolkit_BIN_DIR}" REQUIRED)
  cmake_path(GET HASHGROVE_CUOBJDUMP PARENT_PATH cuda_tools)
  set(kernel_listings "${CMAKE_CURRENT_BINARY_DIR}/simulator/kernels")
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bin")
# Tests spend their time in the library, and compile in half the time unoptimised.
set(unoptimised -O0)

# What the programs that run under ThreadSanitizer compile again, so that the pipeline's threads are watched.
get_target_property(HASHGROVE_PIPELINE_SOURCES hashgrove_pipeline SOURCES)
list(TRANSFORM HASHGROVE_PIPELINE_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/host/")

# A test's name says when it runs; see docs/development.md. This target is the programs of './run test'.
add_custom_target(usual_tests)

function(discover_tests target)
  gtest_discover_tests(${target} TEST_PREFIX ${target}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 1800)
  if(NOT target MATCHES "^(exhaustive|sanitized)_")
    add_dependencies(usual_tests ${target})
  endif()
endfunction()

# So that what a machine cannot test shows in the results.
function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endfunction()

# An emulator does not follow a test into the programs that it starts.
set(program "${PROJECT_BINARY_DIR}/bin/hashgrove")
if(CMAKE_CROSSCOMPILING_EMULATOR)
  file(GENERATE OUTPUT emulated-hashgrove CONTENT "#!/bin/sh\nexec '${CMAKE_CROSSCOMPILING_EMULATOR}' '${program}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/emulated-hashgrove")
endif()
configure_file(support/paths.cpp.in paths.cpp.in @ONLY)
file(GENERATE OUTPUT paths.cpp INPUT "${CMAKE_CURRENT_BINARY_DIR}/paths.cpp.in")
add_library(test_paths STATIC "${CMAKE_CURRENT_BINARY_DIR}/paths.cpp")

add_library(test_support STATIC support/faulty_backend.cpp support/faulty_lanes.cpp support/system.cpp support/trees.cpp)
target_link_libraries(test_support PUBLIC hashgrove_trees test_paths GTest::gmock nlohmann_json::nlohmann_json)
compile_in_groups(test_support)

# Objects that several programs can share.
function(add_test_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_compile_options(${name} PRIVATE ${unoptimised})
  target_link_libraries(${name} PUBLIC test_support)
  compile_in_groups(${name})
endfunction()

function(add_tests name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE ${unoptimised})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main)
  compile_in_groups(${name})
  discover_tests(${name})
endfunction()

# Compiles product sources again, under AddressSanitizer and UBSan. Their objects take the place of the library's,
# and go ahead of the tests' own, since the first copy of an inline function wins.
function(sanitize_in program)
  add_library(${program}_sources OBJECT ${ARGN})
  target_compile_options(${program}_sources PRIVATE ${HASHGROVE_ADDRESS_SANITIZER} ${unoptimised} -g1)
  compile_in_groups(${program}_sources)
  target_sources(${program} PRIVATE $<TARGET_OBJECTS:${program}_sources>)
  target_link_options(${program} PRIVATE ${HASHGROVE_ADDRESS_SANITIZER})
endfunction()

add_test_objects(backend_contract kernels/backend_contract.cpp)
add_tests(kernels kernels/backends_test.cpp kernels/chain_backend_test.cpp kernels/cuda_variants_test.cpp
  kernels/instruction_set_test.cpp kernels/lyra2_test.cpp kernels/repeats_test.cpp)
target_link_options(kernels PRIVATE LINKER:--wrap=munmap)
target_link_libraries(kernels PRIVATE backend_contract hashgrove)
if(HASHGROVE_SANITIZE)
  # It takes the place of the library's object, which is not instrumented.
  add_library(instrumented_lanes OBJECT ../kernels/cpu/portable.cpp)
  # UBSan's check of a shift in a loop's condition makes GCC drop HG_KEEP_LOOP, with a warning that has no switch.
  set_target_properties(instrumented_lanes PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
  target_link_libraries(kernels PRIVATE instrumented_lanes)
else()
  add_tests(exhaustive_lanes kernels/sixteen_lanes.cpp)
  target_compile_options(exhaustive_lanes PRIVATE -O1 -Wno-psabi -DHASHGROVE_QUICK_BUILD)
  target_link_libraries(exhaustive_lanes PRIVATE backend_contract)
endif()

add_test_objects(host_tests
  fuzz/entry.cpp  # only so that it is compiled and linted
  fuzz/replay_test.cpp
  fuzz/targets.cpp
  host/batch_test.cpp
  host/fastest_path_test.cpp
  host/formats_test.cpp
  host/ledger_test.cpp
  host/leftover_secrets_test.cpp
  host/machine_test.cpp
  host/manifest_test.cpp
  host/merkle_test.cpp
  host/params_test.cpp
  host/parts_test.cpp
  host/passphrase_test.cpp
  host/pipeline_test.cpp
  host/quorum_test.cpp
  host/recipient_test.cpp
  host/record_test.cpp
  host/sealing_test.cpp
  host/set_names_test.cpp
  host/signatures_test.cpp
  host/slh_dsa_signing_test.cpp)
target_link_libraries(host_tests PUBLIC hashgrove_operations hashgrove)
add_tests(host)
target_link_libraries(host PRIVATE host_tests)

if(NOT HASHGROVE_SANITIZE)
  # The quick sanitizer run: all of host/, which reads what users give, under the tests that are built already.
  set(host_sources)
  foreach(library hashgrove_host hashgrove_trees hashgrove_pipeline)
    get_target_property(sources ${library} SOURCES)
    list(APPEND host_sources ${sources})
  endforeach()
  list(TRANSFORM host_sources PREPEND "${PROJECT_SOURCE_DIR}/host/")
  set_source_files_properties(${HASHGROVE_UNGROUPED} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_tests(sanitized_host)
  sanitize_in(sanitized_host ${host_sources})
  target_link_libraries(sanitized_host_sources PRIVATE hashgrove_host nlohmann_json::nlohmann_json)
  target_include_directories(sanitized_host_sources SYSTEM PRIVATE "${HASHGROVE_UTF8PROC_INCLUDE}" ${SQLite3_INCLUDE_DIRS})
  target_compile_definitions(sanitized_host_sources PRIVATE HASHGROVE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(sanitized_host PRIVATE host_tests "$<LINK_LIBRARY:WHOLE_ARCHIVE,sanitizer_options>")
endif()

add_library(faulty_device OBJECT cli/faulty_device.cpp)
target_link_libraries(faulty_device PUBLIC hashgrove_host test_support)
add_executable(hashgrove_with_faulty_device)
target_link_libraries(hashgrove_with_faulty_device PRIVATE hashgrove_commands hashgrove_service_commands faulty_device)
add_library(failing_disk MODULE cli/failing_disk.cpp)

add_library(tested_programs INTERFACE)
add_dependencies(tested_programs hashgrove_program hashgrove_with_faulty_device failing_disk)

add_tests(cli
  cli/big_batches_test.cpp cli/commands_test.cpp cli/faulty_device_test.cpp cli/format_one_test.cpp
  cli/format_two_test.cpp cli/hand_over_test.cpp cli/interruption_test.cpp cli/kat_test.cpp cli/keygen_test.cpp
  cli/ordinary_files_test.cpp cli/passphrase_test.cpp cli/platform_test.cpp cli/prompt_test.cpp cli/reseal_test.cpp
  cli/schemes_test.cpp cli/shards_test.cpp cli/signing_interruption_test.cpp cli/signing_model_test.cpp
  cli/signing_state_test.cpp cli/signing_test.cpp cli/errors_test.cpp cli/keys_by_id_test.cpp
  cli/draft_sets_test.cpp cli/prehash_test.cpp cli/ledger_history_test.cpp cli/quorum_test.cpp
  cli/format_four_test.cpp cli/report_test.cpp cli/statement_test.cpp cli/certificates_test.cpp
  cli/import_test.cpp)
target_link_libraries(cli PRIVATE tested_programs hashgrove)

if(HASHGROVE_MPI)
  add_executable(hashgrove_mpi_with_faulty_device)
  target_link_libraries(hashgrove_mpi_with_faulty_device PRIVATE hashgrove_ranks faulty_device)
  target_sources(cli PRIVATE cli/mpi_test.cpp)
  add_dependencies(cli hashgrove_mpi hashgrove_mpi_with_faulty_device)
else()
  add_skipped_test(cli.Mpi "this build leaves MPI out")
endif()

add_tests(api api/library_test.cpp)
target_link_libraries(api PRIVATE tested_programs hashgrove::hashgrove hashgrove_proto)

add_tests(product product/install_test.cpp product/limits_test.cpp product/manual_test.cpp product/seeds_test.cpp)
target_link_libraries(product PRIVATE tested_programs hashgrove)
add_dependencies(product hashgrove_installable)
target_compile_definitions(product PRIVATE HASHGROVE_HAS_SERVER=$<BOOL:${HASHGROVE_SERVER}>)
# Only so that it is linted. A test builds it against an installation.
add_library(library_example OBJECT ../examples/library/sign_firmware.cpp)
target_link_libraries(library_example PRIVATE hashgrove::hashgrove)

# The compiler's own root may hide the system's headers.
find_program(HASHGROVE_VALGRIND valgrind)
find_path(HASHGROVE_VALGRIND_INCLUDE memcheck.h PATHS /usr/include PATH_SUFFIXES valgrind)
set(constant_time constant_time.SlowNoBranchOrAddressDependsOnASeed)
if(HASHGROVE_VALGRIND AND HASHGROVE_VALGRIND_INCLUDE AND NOT HASHGROVE_SANITIZE)
  add_executable(constant_time kernels/constant_time.cpp)
  target_include_directories(constant_time SYSTEM PRIVATE "${HASHGROVE_VALGRIND_INCLUDE}")
  target_link_libraries(constant_time PRIVATE hashgrove)
  add_dependencies(usual_tests constant_time)
  add_test(NAME ${constant_time} COMMAND "${HASHGROVE_VALGRIND}" --quiet $<TARGET_FILE:constant_time>)
  set_tests_properties(${constant_time} PROPERTIES TIMEOUT 1800)
else()
  add_skipped_test(${constant_time} "it needs valgrind, and a build without sanitizers")
endif()

add_test(NAME acvp.SlowFilesInTheShapeOfNistsPassThroughKat COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/acvp/acvp_test.py")
set_tests_properties(acvp.SlowFilesInTheShapeOfNistsPassThroughKat PROPERTIES ENVIRONMENT "HASHGROVE=$<TARGET_FILE:hashgrove_program>")

if(HASHGROVE_CUDA AND ";${CMAKE_CUDA_ARCHITECTURES};" MATCHES ";90(-real)?;")
  add_subdirectory(simulator)
  add_subdirectory(gpu)
elseif(HASHGROVE_CUDA)
  add_skipped_test(gpu.All "the simulator needs code for sm_90, which CMAKE_CUDA_ARCHITECTURES lacks")
else()
  add_skipped_test(gpu.All "this build leaves CUDA out")
endif()
if(HASHGROVE_SERVER)
  add_subdirectory(server)
else()
  add_skipped_test(service.All "this build leaves the server out")
endif()
