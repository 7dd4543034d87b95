# shellcheck shell=bash
# Sourced by ./run: building for aarch64 on x86-64, and running the result under qemu.

: "${root:?}" "${cache:?}" "${environment:?}" "${build:?}" "${platform:?}"
arm_list=$root/tests/arm/environment.yml
arm=$cache/arm-$(cksum <"$arm_list" | cut -d' ' -f1)
arm_compiler=$arm/tools/bin/aarch64-conda-linux-gnu-g++
arm_sysroot=$arm/tools/aarch64-conda-linux-gnu/sysroot

# install_arm_tools GROUP...
install_arm_tools() { package_list=$arm_list locked "$cache/lock" install_groups "$arm/tools" "$@"; }

# GoogleTest is built from Debian's package of its sources. The CUDA runtime for ARM servers is NVIDIA's wheel.
add_arm_libraries() {
  local scratch=$arm/scratch sources=${GOOGLETEST_SOURCES:-/usr/src/googletest} cmake=$environment/bin/cmake
  [[ ! -e $arm/target/.has-libraries ]] || return 0
  [[ -d $sources ]] || fail "install the package googletest, or name its sources in GOOGLETEST_SOURCES"
  rm -rf "$scratch"
  quietly "$cmake" -S "$sources" -B "$scratch" -G Ninja "-DCMAKE_MAKE_PROGRAM=$environment/bin/ninja" "${arm_options[@]}" \
    "-DCMAKE_C_COMPILER=${arm_compiler%++}cc" "-DCMAKE_INSTALL_PREFIX=$arm/target" \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_POLICY_VERSION_MINIMUM=3.5 || fail "cannot configure GoogleTest"
  quietly "$cmake" --build "$scratch" --target install || fail "cannot build GoogleTest"
  quietly "$environment/bin/python" -m pip install --target "$arm/target" --platform manylinux2014_aarch64 \
    --only-binary :all: --no-deps 'nvidia-cuda-runtime==13.0.*' || fail "cannot install the CUDA runtime for aarch64"
  touch "$arm/target/.has-libraries"
}

# build_arm TARGET...: with CUDA, and without the server and MPI. It leaves the shell ready to run the result.
build_arm() {
  [[ $platform == linux-64 ]] || fail "this machine is no x86-64 one, so './run test' tests its own code"
  local cuda=$arm/target/nvidia/cu13/lib
  arm_options=(--toolchain "$root/tests/arm/toolchain.cmake" "-DARM_TOOLS=$arm/tools" "-DARM_TARGET=$arm/target")
  install_environment base cuda mpi dev
  install_arm_tools base tools
  CONDA_SUBDIR=linux-aarch64 CONDA_OVERRIDE_GLIBC=2.28 package_list=$arm_list \
    locked "$cache/lock" install_groups "$arm/target" target
  locked "$cache/lock" add_arm_libraries
  export QEMU_LD_PREFIX=$arm_sysroot
  locked "$build/lock" compile "$build/arm" "$*" "${arm_options[@]}" "-DCMAKE_PREFIX_PATH=$arm/target;$arm/tools" \
    "-DCMAKE_CXX_COMPILER=$arm_compiler" "-DCMAKE_IGNORE_PREFIX_PATH=$environment" \
    -DHASHGROVE_{SERVER,MPI}=OFF -DHASHGROVE_BENCH=OFF "-DHASHGROVE_OPENSSL=$environment/bin/openssl" \
    "-DCMAKE_CUDA_COMPILER=$environment/bin/nvcc" "-DCMAKE_CUDA_FLAGS=--target-directory=x86_64-linux -L$cuda" \
    "-DCUDA_cudart_static_LIBRARY=$cuda/libcudart_static.a"
}

# run_arm_tests [CTEST OPTION]...: on a CPU that has every instruction, where any skip is a failure.
run_arm_tests() {
  local tests='^kernels\.|^cli\..*(Format(One|Two|Four)|Kat|OnAnOldCpu|BackendsGives)'
  local qemu=$arm/tools/bin/qemu-execve-aarch64
  build_arm kernels cli hashgrove_api hashgrove_simulated hashgrove_leaves arm_bare_loops
  export QEMU_CPU=neoverse-v1
  run_tests "$build/arm" arm --tests-regex "$tests" --exclude-regex 'Exhaustive|/cuda' "$@"
  ! grep -q '<skipped' "$build/arm/arm.xml" || fail "a test was skipped"
  say "The CUDA back end, with its host's side on aarch64 and its device simulated:"
  "$qemu" "$build/arm/bin/hashgrove-simulated" crosscheck LMS_SHA256_H5_W1 --require cuda
  "$environment/bin/python" -B "$root/bench/arm/count_instructions.py" "$qemu" "$build/arm/bin/hashgrove-leaves"
}
