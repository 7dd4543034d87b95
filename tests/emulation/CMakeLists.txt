# The CUDA sources compiled as C++, three times: plain, and under each kind of sanitizer.
add_library(emulated_runtime STATIC grid.cpp runtime.cpp)
target_include_directories(emulated_runtime PUBLIC include)
target_compile_definitions(emulated_runtime PUBLIC THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
find_path(HASHGROVE_THRUST_INCLUDE thrust/gather.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl REQUIRED)
target_include_directories(emulated_runtime SYSTEM PUBLIC "${HASHGROVE_THRUST_INCLUDE}")

# Uninstrumented code may come only from archives, which are linked last: the first copy of an inline function wins.
function(add_emulated_tests name)
  add_executable(${name} cuda_as_cpp.cpp cuda_backend_test.cpp planted_bugs_test.cpp several_devices_test.cpp
    ../kernels/backend_contract.cpp "${PROJECT_SOURCE_DIR}/host/backends.cpp")
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main emulated_runtime)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  compile_in_groups(${name})
  discover_tests(${name})
endfunction()

set_source_files_properties(cuda_as_cpp.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(../kernels/backend_contract.cpp ../support/thread_sanitizer_test.cpp
  PROPERTIES COMPILE_OPTIONS ${unoptimised})

add_emulated_tests(emulated)
add_emulated_tests(emulated_asan ${HASHGROVE_ADDRESS_SANITIZER} -O1 -g1)
if(NOT HASHGROVE_SANITIZE)
  add_emulated_tests(emulated_tsan -fsanitize=thread -g1)
  # These objects take the place of the library's.
  target_sources(emulated_tsan PRIVATE ${HASHGROVE_PIPELINE_SOURCES} ../support/thread_sanitizer_test.cpp)
endif()
