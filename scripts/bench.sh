# shellcheck shell=bash
# Sourced by ./run: the benchmarks, and the report on them.

: "${root:?}" "${cache:?}" "${environment:?}" "${build:?}" "${bouncy_castle:?}"

# run_benchmarks [--update-docs] [OPTION OF hashgrove-bench]...
run_benchmarks() {
  local out=$build/report python=$environment-report/bin/python option options=() page=()
  for option in "$@"; do
    case $option in
      --update-docs) page=(--page "$root/docs/performance.md") ;;
      --help | --benchmark_list_tests*) exec "$build/bin/hashgrove-bench" "$@" ;;
      *) options+=("$option") ;;
    esac
  done
  install_bouncy_castle
  locked "$cache/lock" install_python_packages "$python" "$root/bench/requirements.txt"
  javac -Xlint:all -Werror -cp "$bouncy_castle" -d "$build/bench/java" "$root/bench/BouncyCastleBench.java"
  mkdir -p "$out"
  CLASSPATH=$build/bench/java:$bouncy_castle "$build/bin/hashgrove-bench" "--bouncy-castle=java BouncyCastleBench" \
    "--benchmark_context=bouncy_castle=${bouncy_castle_version:?}" "--benchmark_out=$out/results.json" "${options[@]}"
  PYTHONPATH=$root/bench "$python" -B -m report "$out/results.json" --out "$out" "${page[@]}"
}
