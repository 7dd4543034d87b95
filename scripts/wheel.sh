#!/usr/bin/env bash
# Run by python/build_backend.py: builds and installs what the wheel is made of. It prints the folders of the
# compilers, of that installation, and of the compiler cache.
#
#   scripts/wheel.sh [--release]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"
# shellcheck source=scripts/build.sh
source "$root/scripts/build.sh"

library=$build/wheel/library
if [[ $* == --release ]]; then
  build_release hashgrove_program hashgrove_service_api hashgrove_api
else
  build_main dev ON hashgrove_program hashgrove_service_api hashgrove_api
fi
rm -rf "$library"
quietly "$environment/bin/cmake" --install "$build${1:+/release}" --component library --prefix "$library"
printf '%s\n' "$environment" "$library" "${CCACHE_DIR:-$cache/ccache}"
