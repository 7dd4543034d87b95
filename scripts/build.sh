# shellcheck shell=bash
# Sourced by ./run: configuring and building with the environment's tools.

: "${root:?}" "${cache:?}" "${environment:?}" "${linters:?}"
build=$root/build

# cuda_architectures EARLIER_OPTIONS: CUDAARCHS, or those of the cards at hand that CUDA 13 supports, or those
# of the earlier build (a cluster's login node has no card), or else sm_90.
cuda_architectures() {
  local found earlier=90
  [[ ! $1 =~ ARCHITECTURES=([^ ]+) ]] || earlier=${BASH_REMATCH[1]}
  found=$({ nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    awk '/^[0-9]+\.[0-9]$/ && $1 >= 7.5 { sub(/\./, ""); print }' | sort -un | paste -sd';')
  echo "${CUDAARCHS:-${found:-$earlier}}"
}

# compile DIRECTORY "TARGET..." CMAKE_OPTION...: silent if there is nothing to do. Standard input and
# output are left to the command that follows.
compile() {
  local directory=$1 targets
  read -ra targets <<<"$2"
  local options=(-G Ninja "-DCMAKE_PREFIX_PATH=$environment" "-DCMAKE_CXX_COMPILER=$environment/bin/g++"
    -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache -DHASHGROVE_WERROR=ON "${@:3}")
  # Flags from another environment would bring in its libraries.
  unset CPPFLAGS CXXFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH NVCC_PREPEND_FLAGS CUDAFLAGS CUDAHOSTCXX
  export PATH=$environment/bin:$PATH CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  if [[ $(cat "$directory/options" 2>/dev/null) != "$root ${options[*]}" || ! -e $directory/build.ninja ]]; then
    rm -f "$directory/options"
    quietly cmake --fresh -S "$root" -B "$directory" "${options[@]}" || fail "CMake could not configure the build"
    echo "$root ${options[*]}" >"$directory/options"
  fi
  [[ $(ninja -C "$directory" -n "${targets[@]}" </dev/null) != *"no work to do"* ]] || return 0
  say "Building. The first time takes a few minutes."
  ninja -C "$directory" -k 0 "${targets[@]}" >&2 </dev/null || fail "the build failed"
}

# build_main cpu|cuda|mpi|dev SERVER TARGET...: SERVER is ON or OFF. A build never drops what an earlier one added.
build_main() {
  local level=$1 server=$2 earlier architectures groups=(base) options=()
  earlier=$(cat "$build/options" 2>/dev/null || true)
  [[ $earlier != *CUDA=ON* || $level != cpu ]] || level=cuda
  [[ $earlier != *MPI=ON* || $level == dev ]] || level=mpi
  [[ $earlier != *TESTS=ON* ]] || level=dev
  [[ $earlier != *SERVER=ON* && $level != dev ]] || server=ON
  options+=("-DHASHGROVE_SERVER=$server")

  if [[ $level == cpu ]]; then
    options+=(-DHASHGROVE_CUDA=OFF)
  else
    groups+=(cuda)
    architectures=$(cuda_architectures "$earlier")
    # The simulator runs that one's code.
    [[ $level != dev || ";$architectures;" =~ \;90(-real)?\; ]] || architectures+=";90"
    options+=(-DHASHGROVE_CUDA=ON "-DCMAKE_CUDA_ARCHITECTURES=$architectures"
      "-DCMAKE_CUDA_COMPILER=$environment/bin/nvcc" "-DCMAKE_CUDA_HOST_COMPILER=$environment/bin/g++")
  fi
  if [[ $level == mpi || $level == dev ]]; then
    groups+=(mpi)
    options+=(-DHASHGROVE_MPI=ON)
  else
    options+=(-DHASHGROVE_MPI=OFF -DHASHGROVE_QUICK_START=ON)
  fi
  if [[ $level == dev ]]; then
    groups+=(dev)
    options+=(-DHASHGROVE_TESTS=ON -DHASHGROVE_BENCH=ON)
  else
    options+=(-DHASHGROVE_TESTS=OFF -DHASHGROVE_BENCH=OFF)
  fi
  install_environment "${groups[@]}"
  locked "$build/lock" compile "$build" "${*:3}" "${options[@]}"
  [[ $build/env -ef $environment ]] || ln -sfn "$environment" "$build/env"
}

# build_release TARGET...: with machine code for the cards in common use, and PTX from which the driver compiles it for any other.
build_release() {
  install_environment base cuda mpi dev
  locked "$build/lock" compile "$build/release" "$*" -DHASHGROVE_{MPI,TESTS}=OFF \
    "-DCMAKE_CUDA_ARCHITECTURES=75-virtual;80-real;86-real;89-real;90-real;100-real;120-real" \
    "-DCMAKE_CUDA_FLAGS=--threads=$(nproc)" \
    "-DCMAKE_CUDA_COMPILER=$environment/bin/nvcc" "-DCMAKE_CUDA_HOST_COMPILER=$environment/bin/g++"
}

build_sanitized() {
  install_environment base cuda mpi dev
  locked "$build/lock" compile "$build/sanitize" all -DHASHGROVE_SANITIZE=ON -DHASHGROVE_{CUDA,MPI,BENCH}=OFF
}

# With the linters' Clang, on the same system and C++ libraries as the other builds.
build_fuzzers() {
  local gcc=$environment/bin/g++
  install_environment base
  locked "$cache/lock" install_groups "$linters" lint fuzz
  locked "$build/lock" compile "$build/fuzz" hashgrove_fuzz "-DCMAKE_CXX_COMPILER=$linters/bin/clang++" \
    "-DCMAKE_CXX_FLAGS=-w --sysroot=$("$gcc" -print-sysroot) --gcc-install-dir=$(dirname "$("$gcc" -print-libgcc-file-name)")" \
    -DHASHGROVE_{FUZZ,SANITIZE}=ON -DHASHGROVE_{CUDA,MPI,SERVER,TESTS,BENCH,WERROR}=OFF
}
