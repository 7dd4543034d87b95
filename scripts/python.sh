# shellcheck shell=bash
# Sourced by ./run: the Python package's wheel, and a Python that has it.

: "${root:?}" "${cache:?}" "${environment:?}" "${build:?}"
package_python=$build/wheel/venv/bin/python

# build_wheel PYTHON FOLDER [PIP OPTION]...: prints the wheel's path.
build_wheel() {
  local scratch=$build/wheel/made wheel
  rm -rf "$scratch"
  say "Making the wheel."
  # The environment's pip, since PYTHON may have none.
  quietly "$environment/bin/python" -m pip --python "$1" wheel --no-deps --wheel-dir "$scratch" "${@:3}" "$root" ||
    fail "cannot make the wheel"
  wheel=$(basename "$scratch"/*.whl)
  mkdir -p "$2" && mv "$scratch/$wheel" "$2" && echo "$2/$wheel"
}

# make_wheel [--release] [PYTHON]
make_wheel() {
  local options=() python targets=(hashgrove_program hashgrove_api hashgrove_service_api)
  [[ ${1:-} != --release ]] || { options=(--config-settings release=true) && shift; }
  [[ $# -le 1 && ${1:-} != -* ]] || fail "wheel takes only --release and a Python"
  python=$(PATH=$PATH:$environment/bin command -v "${1:-python3}") || [[ $# == 0 ]] || fail "there is no '$1'"
  if ((${#options[@]})); then build_release "${targets[@]}"; else build_main dev ON "${targets[@]}"; fi
  locked "$build/wheel/lock" build_wheel "${python:-$environment/bin/python}" "$build" "${options[@]}"
}

# Leaves $package_python with a new wheel, and with what the tests need.
install_package() {
  build_main dev ON hashgrove_program hashgrove_api hashgrove_service_api
  install_python_packages "$package_python" "$root/tests/python/requirements.txt"
  wheel=$(locked "$build/wheel/lock" build_wheel "$package_python" "$build/wheel")
  quietly "$package_python" -m pip install --force-reinstall "$wheel" || fail "cannot install the wheel"
}
