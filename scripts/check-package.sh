#!/usr/bin/env bash
# Runs the archive as docker/Dockerfile's CPU image does, in a read-only root that holds only it and glibc, as a
# user who is not root. The command and the health check are taken from the Dockerfile.
#
#   scripts/check-package.sh ARCHIVE
set -euo pipefail
dockerfile=$(dirname "$0")/../docker/Dockerfile

if [[ ${1:?give the archive} != --inside ]]; then
  if ! unshare --map-root-user --mount true 2>/dev/null; then
    echo "Not run: this user may not make namespaces." >&2
    exit 77
  fi
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  unshare --map-root-user --mount "$0" --inside "$1" "$scratch"
  exit
fi

bare=$3/root
mkdir -p "$bare"/{opt/hashgrove,data,proc,dev} "$3/data"
tar --extract --no-same-owner --file "$2" --directory "$bare/opt/hashgrove" --strip-components=1
ldd "$bare/opt/hashgrove/bin/hashgrove-service" | grep -vF "$bare" | grep -o '/[^ ]*' | while read -r library; do
  if [[ ! $library =~ /(ld-linux-x86-64|ld-linux-aarch64|libc|libm|libdl|librt|libpthread|libresolv)\.so ]]; then
    echo "The archive lacks $library, which is not part of glibc." >&2
    exit 1
  fi
  cp --dereference --parents "$library" "$bare"
done
mount --bind "$bare" "$bare"
mount -o remount,bind,ro "$bare"
mount --rbind /proc "$bare/proc"
mount --rbind /dev "$bare/dev"
mount --bind "$3/data" "$bare/data"

inside=(env -i HASHGROVE_CA="$(grep -o 'HASHGROVE_CA=[^ ]*' "$dockerfile" | cut -d= -f2)")
program=("$(command -v unshare)" --map-user=10001 --map-group=10001 --root="$bare" /opt/hashgrove/bin/hashgrove)
words_of() { sed -n "$1" "$dockerfile" | grep -o '"[^"]*"' | tr -d '"'; }
mapfile -t serve < <(words_of '/^CMD.*"cpu"/s/0\.0\.0\.0:[0-9]*/127.0.0.1:0/gp')
mapfile -t health < <(words_of '/^HEALTHCHECK/s/"hashgrove"//p')

"${inside[@]}" "${program[@]}" "${serve[@]}" >"$3/out" 2>"$3/log" &
server=$!
log=$3/log
trap 'kill "$server" 2>/dev/null; cat "$log" >&2' EXIT
until [[ -s $3/out ]]; do
  kill -0 "$server"
  sleep 0.1
done
inside+=(HASHGROVE_SERVER="localhost:$(grep -o '[0-9]*$' "$3/out")" XDG_CONFIG_HOME=/data/user)

"${inside[@]}" "${program[@]}" "${health[@]}"
"${inside[@]}" "${program[@]}" submit XMSS-SHA2_10_256 --count 2 --out /data/keys --token-file /data/client/token 2>>"$log"
"${inside[@]}" "${program[@]}" check /data/keys 2>>"$log"
kill "$server"
wait "$server"
trap - EXIT
echo "The archive serves from a bare root."
