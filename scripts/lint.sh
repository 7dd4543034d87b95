#!/usr/bin/env bash
# Run by './run lint', which puts the linters on the PATH and has built everything with warnings as errors.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t sources < <(find api bench cli examples host kernels server tests -regextype egrep -regex '.*\.(cpp|hpp|h|cu|cuh|java)' | sort)

if [[ ${1:-} == --fix ]]; then
  clang-format -i "${sources[@]}"
  buf format --write proto
  ruff format --no-cache --quiet scripts examples bench/report tests/interop
fi

echo "clang-format"
clang-format --dry-run --Werror "${sources[@]}"
echo "shellcheck"
shellcheck --external-sources run .ci/run scripts/*.sh examples/*.sh
echo "buf"
buf lint proto
buf format --diff --exit-code proto
echo "ruff and mypy"
ruff check --no-cache --quiet scripts examples bench/report tests/interop
ruff format --no-cache --check --quiet scripts examples bench/report tests/interop
mypy --strict --no-error-summary --cache-dir build/lint/mypy scripts examples bench/report

# The CUDA sources are linted as the emulation compiles them, as C++.
# The path analysis gets a third of its usual steps for each function, which saves a third of the time.
echo "clang-tidy"
cp tests/.clang-tidy build/tests/ # for the tests' unity groups
python scripts/lint_commands.py build/compile_commands.json build/lint/compile_commands.json "${sources[@]}" |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet -p build/lint \
    --extra-arg="--sysroot=$(build/env/bin/g++ -print-sysroot)" \
    --extra-arg="--gcc-install-dir=$(dirname "$(build/env/bin/g++ -print-libgcc-file-name)")" \
    --extra-arg="-isystem$PWD/build/env/include" \
    --extra-arg="-idirafter$(build/env/bin/g++ -print-file-name=include)" \
    --extra-arg=-Xclang --extra-arg=-analyzer-config --extra-arg=-Xclang --extra-arg=max-nodes=75000 \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-sign-conversion --extra-arg=-fno-caret-diagnostics
echo "No findings."
