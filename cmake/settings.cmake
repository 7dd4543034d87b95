# HASHGROVE_PROCESSOR names the folders of kernels/ and bench/ that have this processor's own code.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(HASHGROVE_PROCESSOR x86)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(HASHGROVE_PROCESSOR arm)
  # A char then holds the same numbers everywhere. The other flag quiets notes about what GCC 10 changed.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsigned-char;-Wno-psabi>")
else()
  message(FATAL_ERROR "hashgrove builds on Linux for x86-64 and aarch64 only.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # kernels/ links it, and the simulator takes its place.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# -O3 compiles slower and gains nothing: the hot loops are unrolled by hand.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fstack-protector-strong>")
if(NOT HASHGROVE_QUICK_START)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion>")
endif()
# Objects then hold no path of the checkout, so ccache finds them from any clone.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.>")
# GCC spends a quarter of its time collecting its garbage. With 3 GiB for each core, it can wait until it holds 2.
cmake_host_system_information(RESULT machine QUERY TOTAL_PHYSICAL_MEMORY NUMBER_OF_LOGICAL_CORES)
list(JOIN machine " / " mebibytes_per_core)
math(EXPR mebibytes_per_core "${mebibytes_per_core}")
if(mebibytes_per_core GREATER_EQUAL 3072)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>")
endif()
if(HASHGROVE_WERROR)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
  # A newer library must not break the build of an older release.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-error=deprecated-declarations>")
endif()
# Lazy binding would save the vector registers, and any seed in them, on the stack.
add_link_options(LINKER:-z,now LINKER:-z,relro)
# Protobuf's package names some 80 libraries of Abseil. Each one that is loaded slows every start, and each that
# comes before libc slows every lookup of a symbol.
add_link_options(LINKER:--as-needed)

# For code on pairs of AVX-512 vectors. It is the fastest on recent AMD cores alone, where their order of instructions
# gains a twentieth. Its blocks pass the sizes up to which GCC keeps a struct in registers, and copying and clearing
# them in memory would cost a fifth.
set(HASHGROVE_PAIR_TUNING -mtune=znver4)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND HASHGROVE_PAIR_TUNING
    --param=sra-max-scalarization-size-Ospeed=16384 --param=sra-max-propagations=256 --param=dse-max-object-size=16384)
endif()

set(HASHGROVE_ADDRESS_SANITIZER -fsanitize=address,undefined -fno-sanitize-recover=all)
# Protobuf's headers mark the unused end of a repeated field, and its library, which is not instrumented, then
# fills it without moving the mark. No other container here is marked.
# A finding gets a status of its own, since the usual 1 is also an answer of the program's.
file(CONFIGURE OUTPUT sanitizer_options.cpp CONTENT [[
extern "C" const char* __asan_default_options() { return "detect_container_overflow=0:exitcode=99"; }
extern "C" const char* __ubsan_default_options() { return "exitcode=99"; }
]])
add_library(sanitizer_options STATIC EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/sanitizer_options.cpp")
if(HASHGROVE_SANITIZE)
  add_compile_options(${HASHGROVE_ADDRESS_SANITIZER} -O1 -g1)
  add_link_options(${HASHGROVE_ADDRESS_SANITIZER})
  link_libraries("$<LINK_LIBRARY:WHOLE_ARCHIVE,sanitizer_options>")
endif()

if(HASHGROVE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Compiles a target's files several at a time. Most of a file's time goes to the headers of Protobuf, gRPC,
# GoogleTest and the standard library, so this more than halves the build. Private names must then differ
# between the target's files.
function(compile_in_groups)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16 UNITY_BUILD_RELOCATABLE ON)
endfunction()

# The same for a library that every first run builds, where the CPU time counts more than using many cores.
function(compile_as_one)
  compile_in_groups(${ARGN})
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# For targets that spend their time in other code than their own.
function(optimise_less_for_a_quick_start level)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<BOOL:${HASHGROVE_QUICK_START}>:${level}>)
  endforeach()
endfunction()
