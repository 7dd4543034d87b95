# shellcheck shell=bash
# Sourced by ./run: the benchmarks, and the report on them.

: "${root:?}" "${cache:?}" "${environment:?}" "${build:?}" "${bouncy_castle:?}"

# time_first_run COMMIT: times the README's first command in a new clone, with the conda packages in place.
# It prints the commit, and the user, system and wall seconds. The caller's $(...) turns errexit off.
time_first_run() (
  set -e
  scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT
  git clone --quiet --no-checkout "$root" "$scratch/clone"
  cd "$scratch/clone"
  git checkout --quiet --detach "$1"
  if [[ -e /dev/nvidiactl || -e /dev/dxg ]]; then groups=(base cuda); else groups=(base); fi
  root=$PWD bash -euc 'source scripts/environment.sh; install_environment "$@"' - "${groups[@]}" >&2
  export CCACHE_DIR=$scratch/ccache XDG_CONFIG_HOME=$scratch/config
  TIMEFORMAT="$(git rev-parse --short HEAD) %U %S %R"
  { time ./run keygen XMSS-SHA2_10_256 --count 100 --out keys >&3 2>&3; } 3>&2 2>&1
)

# start_postgres: one that lasts until this shell exits. It sets `postgres_url`.
start_postgres() {
  local port
  port=$("$environment/bin/python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  postgres_folder=$(mktemp -d)
  "$root/scripts/scratch-postgres.sh" "$environment/bin" "$postgres_folder/data" "$port" 2>"$postgres_folder/log" &
  postgres_process=$!
  trap 'kill -QUIT "$postgres_process" && wait "$postgres_process"; rm -rf "$postgres_folder"' EXIT
  postgres_url=postgresql://hashgrove@127.0.0.1:$port/postgres
  until "$environment/bin/pg_isready" --quiet --dbname "$postgres_url"; do
    kill -0 "$postgres_process" 2>/dev/null || fail "PostgreSQL did not start: $(cat "$postgres_folder/log")"
    sleep 0.2
  done
}

# run_benchmarks [--update-docs] [--first-run [COMMIT]] [OPTION OF hashgrove-bench]...
run_benchmarks() {
  local out=$build/report python=$environment-report/bin/python option options=() update=() commits=() commit times=
  for option in "$@"; do
    case $option in
      --update-docs) update=(--update-docs) ;;
      --first-run) commits=(HEAD "${commits[@]}") ;;
      --help | --benchmark_list_tests*) exec "$build/bin/hashgrove-bench" "$@" ;;
      -*) options+=("$option") ;;
      *) commits+=("$(git -C "$root" rev-parse --verify --quiet "$option^{commit}")") || fail "no commit '$option'" ;;
    esac
  done
  [[ ${commits[0]:-HEAD} == HEAD ]] || fail "bench takes a commit only with --first-run"
  if [[ $* == *--full* || $* == *python* ]]; then
    install_package
    options+=("--python=${package_python:?}")
  fi
  install_bouncy_castle
  locked "$cache/lock" install_python_packages "$python" "$root/bench/requirements.txt"
  javac -Xlint:all -Werror -cp "$bouncy_castle" -d "$build/bench/java" "$root/bench/BouncyCastleBench.java"
  mkdir -p "$out"
  for commit in "${commits[@]}"; do times+=$(time_first_run "$commit")$'\n'; done
  # The times reach the report in the context of one short benchmark, which also describes the machine.
  [[ -z $times ]] || options+=(--full --benchmark_filter=^bare/portable "--benchmark_context=first_run=${times//,/.}")
  start_postgres
  CLASSPATH=$build/bench/java:$bouncy_castle "$build/bin/hashgrove-bench" "--bouncy-castle=java BouncyCastleBench" \
    "--postgres=$postgres_url" "--benchmark_context=bouncy_castle=${bouncy_castle_version:?}" \
    "--benchmark_out=$out/results.json" "${options[@]}"
  PYTHONPATH=$root/bench "$python" -B -m report "$out/results.json" "${update[@]}"
}
