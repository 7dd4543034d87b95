#!/usr/bin/env bash
# Builds the runtime stage of docker/Dockerfile's CPU image with buildah, from the archive in place of the build stage,
# and has it serve and make a key. Debian's base comes from debootstrap, so that no image registry is needed.
#
#   scripts/check-image.sh ARCHIVE
set -euo pipefail
archive=$(readlink -f "${1:?give the archive}")
cd "$(dirname "$0")/.."
if [[ $EUID != 0 ]] || ! command -v debootstrap >/dev/null || ! unshare --mount true 2>/dev/null; then
  echo "Not run: it needs debootstrap, and root with the right to mount." >&2
  exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
echo '{"default": [{"type": "reject"}], "transports": {"containers-storage": {"": [{"type": "insecureAcceptAnything"}]}}}' \
  >"$scratch/policy.json"
# buildah looks for its network helper only in the system's folders, unless it is told of conda's.
prefix=$(dirname "$(dirname "$(command -v buildah)")")
printf '[engine]\nhelper_binaries_dir = ["%s/bin", "%s/lib/podman", "%s/libexec/podman"]\n' "$prefix" "$prefix" "$prefix" \
  >"$scratch/containers.conf"
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker CONTAINERS_CONF=$scratch/containers.conf
buildah() { command buildah --root "$scratch/storage" --runroot "$scratch/run" --storage-driver vfs "$@"; }
policy=(--signature-policy "$scratch/policy.json")
# By default buildah asks for higher limits than this shell has.
limits=(--ulimit "nofile=$(ulimit -n)" --ulimit "nproc=$(ulimit -u | sed s/unlimited/-1/)")

unshare --mount debootstrap --variant=minbase bookworm "$scratch/debian" >"$scratch/log" || { cat "$scratch/log" && exit 1; }
base=$(buildah from "${policy[@]}" scratch)
buildah add --quiet "$base" "$scratch/debian" /
buildah commit --quiet "${policy[@]}" "$base" localhost/debian >/dev/null

mkdir -p "$scratch"/build/{opt/hashgrove,etc/ssl/certs} "$scratch/data"
tar --extract --file "$archive" --directory "$scratch/build/opt/hashgrove" --strip-components=1
cp /etc/ssl/certs/ca-certificates.crt "$scratch/build/etc/ssl/certs"
buildah build --quiet "${policy[@]}" "${limits[@]}" --pull=never --target cpu --tag hashgrove:cpu \
  --build-context "build=$scratch/build" --build-context debian:12-slim=container-image://localhost/debian \
  --file docker/Dockerfile docker >/dev/null

# shellcheck disable=SC2016  # for the shell in the image
buildah run "$(buildah from "${policy[@]}" "${limits[@]}" --pull=never hashgrove:cpu)" -- bash -ec '
  [[ $(id -u) == 10001 ]]
  hashgrove serve --init --data /data --listen 127.0.0.1:0 --backend cpu >/config/out &
  until [[ -s /config/out ]]; do kill -0 $! && sleep 0.1 || exit; done
  export HASHGROVE_SERVER=localhost:$(grep -o "[0-9]*$" /config/out) XDG_CONFIG_HOME=/config
  hashgrove health
  hashgrove submit XMSS-SHA2_10_256 --out /config/keys --token-file /data/client/token
  hashgrove check /config/keys
  kill $! && wait $!' 2>"$scratch/log" || { cat "$scratch/log" && exit 1; }
echo "The image serves."
