#!/usr/bin/env bash
# Installs the Python package in a new virtual environment of the machine's own python3. Then, with the checkout and
# the compilers hidden, it runs the README's Python example and the command, and has pyhsslms verify the signature.
#
#   scripts/check-wheel.sh WHEEL | git+file://CHECKOUT
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if ! unshare --map-root-user --mount true 2>/dev/null; then
  echo "Not run: this user may not make namespaces." >&2
  exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir "${1:?give a wheel or a URL}" pyhsslms

cd "$scratch"
awk '/^```/ { inside = /python/; next } inside' "$root/README.md" >example.py
cat >>example.py <<'EOF'
import pyhsslms
public_key = pyhsslms.HssPublicKey.deserialize(hashgrove.export_key("keys/a.pub", "raw").public_key)
assert public_key.verify(b"firmware", signature) and not public_key.verify(b"malware", signature)
EOF
# shellcheck disable=SC2016 # The inner shell expands them.
unshare --map-root-user --mount sh -ec 'for hidden; do mount -t tmpfs none "$hidden"; done
  alone="env -i HOME=$PWD"
  $alone venv/bin/python example.py
  $alone venv/bin/hashgrove check keys --identity me' - "$root" "${XDG_CACHE_HOME:-$HOME/.cache}/hashgrove"
echo "The package works alone, on $(python3 --version)."
