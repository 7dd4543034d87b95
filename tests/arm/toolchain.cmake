# Cross-compiles for aarch64. ARM_TOOLS and ARM_TARGET are the two folders of environment.yml beside this file.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM_TOOLS ARM_TARGET)
set(CMAKE_CXX_COMPILER "${ARM_TOOLS}/bin/aarch64-conda-linux-gnu-g++")
set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
set(CMAKE_CROSSCOMPILING_EMULATOR "${ARM_TOOLS}/bin/qemu-execve-aarch64")
# The target's own protoc cannot run here.
set(HASHGROVE_PROTOC "${ARM_TOOLS}/bin/protoc")

# The target's libraries need a newer C++ library than the compiler's.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L${ARM_TARGET}/lib -Wl,-rpath,${ARM_TARGET}/lib")
endforeach()
