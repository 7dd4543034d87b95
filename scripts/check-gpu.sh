#!/usr/bin/env bash
# Checks and measures the CUDA back end, from the unpacked archive, in under 8 minutes.
#
#   ./check-gpu.sh FOLDER [BACKEND]
#
# FOLDER gets each step's output, and summary.jsonl. The exit status is 0 only if every step ran and passed.
# Naming a CPU back end tries this script on a machine without a GPU.
set -uo pipefail

here=$(cd "$(dirname "$0")" && pwd)
hashgrove=$here/bin/hashgrove
if [[ ${1:--} == -* ]]; then
  sed -n '2,7s/^# \?//p' "$0" >&2
  exit 2
fi
out=$1
backend=${2:-cuda}
mkdir -p "$out" && : >"$out/summary.jsonl" || exit 2
scratch=$(mktemp -d) || exit 3
trap 'rm -rf "$scratch"' EXIT
PATH=$PATH:/usr/local/cuda/bin
deadline=$((SECONDS + 460))
verdict=0

# step NAME SECONDS COMMAND...
step() {
  local name=$1 limit=$2 start=$SECONDS result=passed
  shift 2
  ((limit <= deadline - SECONDS)) || limit=$((deadline - SECONDS))
  if ((limit <= 0)) || ! command -v "$1" >/dev/null; then
    result="not run"
  else
    timeout --kill-after=5 "$limit" "$@" >"$out/$name.json" 2>"$out/$name.log"
    case $? in
      0) ;;
      124 | 137) result="timed out" ;;
      *) result=failed ;;
    esac
  fi
  printf '{"step":"%s","backend":"%s","result":"%s","seconds":%d}\n' "$name" "$backend" "$result" $((SECONDS - start)) |
    tee -a "$out/summary.jsonl"
  [[ $result == passed ]] && return
  verdict=1
  tail -n 5 "$out/$name.log" >&2 2>/dev/null
  return 1
}

# The reference and the portable path would take minutes over what fills a GPU.
only_fast=(--skip reference --skip portable)
many=400
[[ $backend == cuda ]] || many=4

nvidia-smi >"$out/nvidia-smi.log" 2>&1
step backends 30 "$hashgrove" backends --json
step known-answers 60 "$hashgrove" kat "$here/share/known-answers.jsonl" --backend "$backend" ||
  ! grep -q unavailable "$out/known-answers.log" || exit 1
step crosscheck 60 "$hashgrove" crosscheck --count 3 --require "$backend" --json
step crosscheck-full-launch 90 "$hashgrove" crosscheck XMSS-SHA2_10_256 LMS_SHA256_H10_W4 SLH-DSA-SHA2-128s \
  SLH-DSA-SHAKE-128s SLH-DSA-SHA2-256s --count "$many" --require "$backend" "${only_fast[@]}" --json
step crosscheck-tall 60 "$hashgrove" crosscheck XMSS-SHA2_16_192 --require "$backend" "${only_fast[@]}" --json

# The smaller nodes go first: buffers only grow, and larger ones would hide an overrun. Height 10 takes a second
# Merkle launch. initcheck could find nothing, because every launch zeroes its buffers.
for tool in memcheck racecheck synccheck; do
  step "$tool" 50 compute-sanitizer --tool "$tool" --error-exitcode 1 --log-file "$out/$tool.report" \
    "$hashgrove" crosscheck SLH-DSA-SHAKE-128f SLH-DSA-SHA2-192f XMSSMT-SHA2_20/4_192 XMSSMT-SHA2_20/4_256 \
    LMS_SHA256_H5_W1 XMSSMT-SHA2_20/4_512 XMSS-SHA2_10_192 --count 3 --require "$backend" "${only_fast[@]}" --json
done

step benchmark 120 "$here/bin/hashgrove-bench" --benchmark_filter="^(trees|pipeline)/$backend/" --benchmark_format=json

step identity 10 "$hashgrove" identity "$scratch/identity" --json
keygen=("$hashgrove" keygen --to "$scratch/identity.pub" --backend "$backend" --json)
check=("$hashgrove" check "$scratch/keys" --identity "$scratch/identity" --json)
step keygen 60 "${keygen[@]}" XMSS-SHA2_10_256 --count $((25 * many)) --out "$scratch/keys"
step keygen-twice 30 "${keygen[@]}" XMSS-SHA2_16_256 --check twice --out "$scratch/twice"
step keygen-cross 30 "${keygen[@]}" XMSS-SHA2_10_192 --count 10 --check cross --out "$scratch/cross"
step keygen-lms 30 "${keygen[@]}" 15/4,10/8 --count 2 --check cross --out "$scratch/lms"
step keygen-slh-dsa 30 "${keygen[@]}" SLH-DSA-SHA2-128s --count $((25 * many)) --out "$scratch/slh-dsa"
step rebuild 40 "${check[@]}" --backend "$backend"
step rebuild-on-cpu 60 "${check[@]}" --backend cpu --sample $((many * $(nproc) / 4))
exit "$verdict"
