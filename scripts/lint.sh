#!/usr/bin/env bash
# Run by './run lint', which puts the linters on the PATH and has built the usual tests with warnings as errors.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t sources < <(find api bench cli examples host include kernels python server tests -regextype egrep -regex '.*\.(cpp|hpp|h|cu|cuh|java)' | sort)
typed_python=(.ci scripts bench/arm bench/report python tests/simulator)

if [[ ${1:-} == --fix ]]; then
  clang-format -i "${sources[@]}"
  buf format --write proto
  ruff format --no-cache --quiet "${typed_python[@]}" tests/{acvp,interop,python}
  PYTHONPATH=bench python -B -m report --update-docs
fi

echo "clang-format"
clang-format --dry-run --Werror "${sources[@]}"
echo "shellcheck"
shellcheck --external-sources run .ci/run scripts/*.sh examples/*.sh
echo "buf"
buf lint proto
buf format --diff --exit-code proto
echo "ruff and mypy"
ruff check --no-cache --quiet "${typed_python[@]}" tests/{acvp,interop,python}
ruff format --no-cache --check --quiet "${typed_python[@]}" tests/{acvp,interop,python}
mypy --strict --no-error-summary --cache-dir build/lint/mypy "${typed_python[@]}"
echo "the README's figures"
PYTHONPATH=bench python -B -m report

echo "clang-tidy"
python -B scripts/clang_tidy.py build "${ARM_COMPILER:-}" "${sources[@]}"
echo "No findings."
