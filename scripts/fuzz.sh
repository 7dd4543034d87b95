#!/usr/bin/env bash
# Run by './run fuzz', which has built the targets: each of them for SECONDS, as many at a time as there are CPUs.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-120}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || { echo "fuzz: '$seconds' is not a number of seconds" >&2 && exit 2; }

fuzz_one() {
  local corpus=build/fuzz/corpus/$1 log=build/fuzz/$1.log
  mkdir -p "$corpus" tests/data/fuzz
  if FUZZ_TARGET=$1 FUZZ_CORPUS=$corpus build/fuzz/bin/hashgrove_fuzz "-max_total_time=$2" -timeout=10 \
    "-artifact_prefix=tests/data/fuzz/$1-" "$corpus" >"$log" 2>&1; then
    echo "$1: $(tail -n 1 "$log")"
  else
    tail -n 40 "$log"
    echo "$1: FAILED; $log has the rest"
    return 1
  fi
}
export -f fuzz_one

printf '%s\n' record private_state public_key signature set_name manifest passphrase_id |
  xargs -P "$(nproc)" -I{} bash -c 'fuzz_one "$@"' fuzz {} "$seconds" || exit 1
