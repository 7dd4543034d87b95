include(GoogleTest)
set(HASHGROVE_VECTORS "${PROJECT_SOURCE_DIR}/../shared/vectors" CACHE PATH
    "A folder whose xmss.jsonl, lms.jsonl, slh-dsa.jsonl, exports.jsonl and lyra2.jsonl hold other implementations' answers; without one, those tests are skipped")
find_program(HASHGROVE_OPENSSL openssl HINTS "${OPENSSL_INCLUDE_DIR}/../bin" REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bin")
# Tests spend their time in the library, and compile in half the time unoptimised.
set(unoptimised -O0)

# What the programs that run under ThreadSanitizer compile again, so that the pipeline's threads are watched.
# It must also see the guards of the tables of sets, which any thread may be the first to use.
set(HASHGROVE_PIPELINE_SOURCES
  checking/sampler.cpp device_pool.cpp keygen/engine.cpp keygen/launch.cpp keygen/launch_threads.cpp
  keygen/pipeline.cpp keygen/planner.cpp schemes/table.cpp)
list(TRANSFORM HASHGROVE_PIPELINE_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/host/")

# Tests with Slow in their suite's name get the label that the sanitizer run leaves out.
function(discover_tests target)
  set(common TEST_PREFIX ${target}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  gtest_discover_tests(${target} ${common} TEST_FILTER "*Slow*" PROPERTIES TIMEOUT 1800 LABELS slow)
  gtest_discover_tests(${target} ${common} TEST_FILTER "-*Slow*" PROPERTIES TIMEOUT 600)
endfunction()

add_library(test_support STATIC support/faulty_backend.cpp support/system.cpp support/trees.cpp)
target_link_libraries(test_support PUBLIC hashgrove_trees GTest::gmock nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC
  HASHGROVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" HASHGROVE_VECTORS="${HASHGROVE_VECTORS}" HASHGROVE_OPENSSL="${HASHGROVE_OPENSSL}")

compile_in_groups(test_support)

function(add_tests name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE ${unoptimised})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main)
  compile_in_groups(${name})
  discover_tests(${name})
endfunction()

add_tests(kernels kernels/backend_contract.cpp kernels/backends_test.cpp kernels/chain_backend_test.cpp
  kernels/cuda_variants_test.cpp kernels/instruction_set_test.cpp kernels/lyra2_test.cpp)
target_link_options(kernels PRIVATE LINKER:--wrap=munmap)
target_link_libraries(kernels PRIVATE hashgrove)
target_compile_definitions(kernels PRIVATE
  HASHGROVE_NM="${CMAKE_NM}" HASHGROVE_LANE_OBJECTS="$<JOIN:$<TARGET_OBJECTS:hashgrove_lanes>,|>|$<JOIN:$<TARGET_OBJECTS:hashgrove_lyra2_paths>,|>")
if(HASHGROVE_SANITIZE)
  # It takes the place of the library's object, which is not instrumented.
  add_library(instrumented_lanes OBJECT ../kernels/cpu/portable.cpp)
  target_link_libraries(kernels PRIVATE instrumented_lanes)
else()
  target_sources(kernels PRIVATE kernels/sixteen_lanes.cpp)
  set_source_files_properties(kernels/sixteen_lanes.cpp PROPERTIES COMPILE_OPTIONS "-O1;-Wno-psabi;-DHASHGROVE_QUICK_BUILD")
endif()
if(HASHGROVE_CUDA)
  target_sources(kernels PRIVATE kernels/machine_code_test.cpp)
  find_program(HASHGROVE_CUOBJDUMP cuobjdump HINTS "${CUDAToolkit_BIN_DIR}" REQUIRED)
  cmake_path(GET HASHGROVE_CUOBJDUMP PARENT_PATH cuda_bin)
  target_compile_definitions(kernels PRIVATE
    HASHGROVE_CUDA_BIN="${cuda_bin}" HASHGROVE_CUDA_LIBRARY="$<TARGET_FILE:hashgrove_cuda>")
  add_subdirectory(emulation)
endif()

add_tests(host
  fuzz/entry.cpp  # only so that it is compiled and linted
  fuzz/replay_test.cpp
  fuzz/targets.cpp
  host/batch_test.cpp
  host/formats_test.cpp
  host/ledger_test.cpp
  host/leftover_secrets_test.cpp
  host/manifest_test.cpp
  host/params_test.cpp
  host/parts_test.cpp
  host/passphrase_test.cpp
  host/pipeline_test.cpp
  host/recipient_test.cpp
  host/record_test.cpp
  host/sealing_test.cpp
  host/set_names_test.cpp
  host/signatures_test.cpp)
target_link_libraries(host PRIVATE hashgrove)

add_library(faulty_device OBJECT cli/faulty_device.cpp)
target_link_libraries(faulty_device PUBLIC hashgrove_host test_support)
add_executable(hashgrove_with_faulty_device)
target_link_libraries(hashgrove_with_faulty_device PRIVATE hashgrove_commands faulty_device)
add_library(failing_disk MODULE cli/failing_disk.cpp)

add_library(program_paths INTERFACE)
add_dependencies(program_paths hashgrove_program hashgrove_with_faulty_device failing_disk)
target_compile_definitions(program_paths INTERFACE
  HASHGROVE_PROGRAM="$<TARGET_FILE:hashgrove_program>"
  HASHGROVE_FAULTY_PROGRAM="$<TARGET_FILE:hashgrove_with_faulty_device>"
  HASHGROVE_FAILING_DISK_DIR="$<TARGET_FILE_DIR:failing_disk>")

add_tests(cli cli/big_batches_test.cpp cli/commands_test.cpp cli/faulty_device_test.cpp cli/format_one_test.cpp cli/interruption_test.cpp cli/kat_test.cpp
  cli/keygen_test.cpp cli/passphrase_test.cpp cli/prompt_test.cpp cli/reseal_test.cpp cli/schemes_test.cpp cli/shards_test.cpp cli/signing_interruption_test.cpp cli/signing_test.cpp)
target_link_libraries(cli PRIVATE program_paths hashgrove)

if(HASHGROVE_MPI)
  add_executable(hashgrove_mpi_with_faulty_device)
  target_link_libraries(hashgrove_mpi_with_faulty_device PRIVATE hashgrove_ranks faulty_device)
  target_sources(cli PRIVATE cli/mpi_test.cpp)
  add_dependencies(cli hashgrove_mpi hashgrove_mpi_with_faulty_device)
  target_compile_definitions(cli PRIVATE
    HASHGROVE_MPIRUN="${MPIEXEC_EXECUTABLE}"
    HASHGROVE_MPI_PROGRAM="$<TARGET_FILE:hashgrove_mpi>"
    HASHGROVE_FAULTY_MPI_PROGRAM="$<TARGET_FILE:hashgrove_mpi_with_faulty_device>")
endif()

add_tests(api api/library_test.cpp)
target_link_libraries(api PRIVATE program_paths hashgrove::hashgrove hashgrove_proto)

add_tests(product product/install_test.cpp product/limits_test.cpp product/manual_test.cpp product/seeds_test.cpp)
target_link_libraries(product PRIVATE program_paths hashgrove)
add_dependencies(product hashgrove_installable)
target_compile_definitions(product PRIVATE HASHGROVE_CMAKE="${CMAKE_COMMAND}" HASHGROVE_BUILD_DIR="${PROJECT_BINARY_DIR}"
  HASHGROVE_CXX="${CMAKE_CXX_COMPILER}" HASHGROVE_GENERATOR="${CMAKE_GENERATOR}" HASHGROVE_MAKE="${CMAKE_MAKE_PROGRAM}"
  HASHGROVE_PROTOC="$<TARGET_FILE:protobuf::protoc>" HASHGROVE_MPIRUN="$<$<BOOL:${HASHGROVE_MPI}>:${MPIEXEC_EXECUTABLE}>"
  HASHGROVE_HAS_SERVER=$<BOOL:${HASHGROVE_SERVER}>)
# Only so that it is linted. A test builds it against an installation.
add_library(library_example OBJECT ../examples/library/sign_firmware.cpp)
target_link_libraries(library_example PRIVATE hashgrove::hashgrove)

# The compiler's own root may hide the system's headers.
find_program(HASHGROVE_VALGRIND valgrind)
find_path(HASHGROVE_VALGRIND_INCLUDE memcheck.h PATHS /usr/include PATH_SUFFIXES valgrind)
if(HASHGROVE_VALGRIND AND HASHGROVE_VALGRIND_INCLUDE AND NOT HASHGROVE_SANITIZE)
  add_executable(constant_time kernels/constant_time.cpp)
  target_include_directories(constant_time SYSTEM PRIVATE "${HASHGROVE_VALGRIND_INCLUDE}")
  target_link_libraries(constant_time PRIVATE hashgrove)
  add_test(NAME constant_time.NoBranchOrAddressDependsOnASeed
    COMMAND "${HASHGROVE_VALGRIND}" --quiet $<TARGET_FILE:constant_time>)
  set_tests_properties(constant_time.NoBranchOrAddressDependsOnASeed PROPERTIES TIMEOUT 1800 LABELS slow)
endif()

if(HASHGROVE_SERVER)
  add_subdirectory(server)
endif()
