# shellcheck shell=bash
# Sourced by ./run: the conda-forge environments that hold the compilers, libraries and linters.

: "${root:?}"
cache=${XDG_CACHE_HOME:-${HOME:?is not set, and neither is XDG_CACHE_HOME}/.cache}/hashgrove
# Named after their contents, so that checkouts of different versions do not fight over one.
environment=$cache/env-$(cksum <"$root/environment.yml" | cut -d' ' -f1)
linters=$environment-lint
deploy_tools=$environment-deploy
# conda's name for this kind of machine.
platform=linux-$(uname -m | sed s/x86_64/64/)

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "run: $*"
  exit 3
}

# Runs a command while no other ./run holds the same lock file.
locked() {
  mkdir -p "$(dirname "$1")" || fail "cannot create $(dirname "$1")"
  (
    # Some cluster file systems have no locks; carry on without.
    flock 9 2>/dev/null || true
    "${@:2}" 9>&-
  ) 9>>"$1"
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || {
    say "${output:-$1 ended with status $?}"
    return 1
  }
}

# The packages of one group in environment.yml, or in $package_list. Those without a mark are the group "base".
# A name with linux-64 in it stands for this machine's own package.
packages_of() {
  awk -v wanted="$1" -v platform="$platform" '/^dependencies:/ { listed = 1 }
    listed && $1 == "-" && (/# group: / ? $NF : "base") == wanted { sub(/linux-64/, platform, $2); print $2 }' \
    "${package_list:-$root/environment.yml}"
}

install_micromamba() {
  local bootstrap=$cache/bootstrap python
  say "Installing micromamba in $cache"
  rm -rf "$bootstrap"
  # Debian and Ubuntu package the venv module apart from Python, but pip may be there without it.
  if python3 -m venv "$bootstrap" >/dev/null 2>&1; then python=$bootstrap/bin/python; else python=python3; fi
  quietly "$python" -m pip install --target "$bootstrap/rattler" py-rattler &&
    PYTHONPATH=$bootstrap/rattler quietly "$python" "$root/scripts/install_micromamba.py" "$cache/micromamba"
}

conda_tool() {
  local tool
  for tool in micromamba "$cache/micromamba/bin/micromamba" mamba conda; do
    command -v "$tool" && return
  done
  install_micromamba || fail "cannot install micromamba. Put micromamba, mamba or conda on the PATH," \
    "or python3 with its venv or pip module, and check the network"
  echo "$cache/micromamba/bin/micromamba"
}

# install_groups PREFIX GROUP...: a mark is left only after success, so an interrupted install is redone.
install_groups() {
  local prefix=$1 group tool verb=install packages=()
  shift
  [[ $prefix != *[[:space:]]* ]] ||
    fail "compilers cannot run from '$cache', which has a space in it; set XDG_CACHE_HOME to another folder"
  [[ ! -e $prefix/.has-${*: -1} ]] || return 0
  tool=$(conda_tool) || exit
  for group in "$@"; do mapfile -t -O "${#packages[@]}" packages < <(packages_of "$group"); done
  if [[ ! -e $prefix/.has-$1 ]]; then
    verb=create
    rm -rf "$prefix"
  fi
  say "Installing packages from conda-forge in $prefix"
  [[ $tool != *micromamba ]] || export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba}
  quietly "$tool" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" ||
    fail "cannot install the packages of environment.yml; check the network and the free space in $cache"
  for group in "$@"; do touch "$prefix/.has-$group"; done
}

# install_environment GROUP...: each group includes those before it.
install_environment() {
  [[ $(uname -sm) =~ ^Linux\ (x86_64|aarch64)$ ]] || fail "hashgrove builds on Linux for x86-64 and aarch64 only"
  [[ -e $environment/.has-${*: -1} ]] || locked "$cache/lock" install_groups "$environment" "$@"
}

# install_python_packages PYTHON REQUIREMENTS: PYTHON is in a virtual environment of its own.
install_python_packages() {
  local venv=${1%/bin/python}
  ! cmp -s "$2" "$venv/installed" || return 0
  quietly "$environment/bin/python" -m venv "$venv" || fail "cannot make a Python environment"
  quietly "$1" -m pip install --requirement "$2" || fail "cannot install $2"
  cp "$2" "$venv/installed"
}

install_python_linters() {
  local mark
  mark=$linters/.has-python-$(cat "$root"/{tests/python,bench}/requirements.txt | cksum | cut -d' ' -f1)
  [[ ! -e $mark ]] || return 0
  quietly "$linters/bin/python" -m venv "$linters/venv" || fail "cannot make a Python environment"
  quietly "$linters/venv/bin/pip" install ruff mypy py-rattler nanobind scikit-build-core \
    --requirement "$root/tests/python/requirements.txt" --requirement "$root/bench/requirements.txt" ||
    fail "cannot install ruff and mypy"
  touch "$mark"
}

install_linters() {
  locked "$cache/lock" install_groups "$linters" lint
  locked "$cache/lock" install_python_linters
}

# conda-forge's Prometheus lacks promtool, and installing Debian's would start a server. So that one is only unpacked.
install_promtool() (
  cd "$deploy_tools" || exit
  [[ ! -e bin/promtool ]] && ! command -v promtool >/dev/null || exit 0
  quietly apt-get download prometheus || fail "cannot download Debian's Prometheus; put promtool on the PATH"
  dpkg-deb --extract prometheus_*.deb debian && cp debian/usr/bin/promtool bin && rm -r debian prometheus_*.deb
)

install_deploy_tools() {
  locked "$cache/lock" install_groups "$deploy_tools" deploy
  locked "$cache/lock" install_promtool
}
