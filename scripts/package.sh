#!/usr/bin/env bash
# Run by './run package': an archive that runs wherever it is unpacked, given glibc 2.28 and, for the GPU,
# the driver. The CUDA runtime is linked in, and the other libraries lie beside the programs.
#
#   scripts/package.sh BUILD-FOLDER ENVIRONMENT
set -euo pipefail
cd "$(dirname "$0")/.."

programs=("$1"/bin/hashgrove{,-service,-bench})
name=$("${programs[0]}" --version | tr ' ' -)-linux-x86_64
stage=build/package/$name
libraries=$(readlink -f "$2")/
rm -rf build/package
mkdir -p "$stage"/{bin,lib,share}

cp "${programs[@]}" "$stage/bin"
cp scripts/{check-gpu.sh,acvp_to_kat.py} "$stage"
cp -r LICENSE README.md CHANGELOG.md deploy docs examples proto "$stage/share"
cat tests/data/known-{answers,signatures}.jsonl tests/data/peer-answers/*.jsonl >"$stage/share/known-answers.jsonl"

ldd "${programs[@]}" | sed -n 's/^\s*\(\S*\) => \(.*\) (0x.*/\1 \2/p' |
  while read -r soname path; do
    if [[ $(readlink -f "$path") == "$libraries"* ]]; then cp -L "$path" "$stage/lib/$soname"; fi
  done
python scripts/copy_licences.py "$2" "$stage"
chmod -R u+w "$stage"
strip --strip-unneeded "$stage"/bin/* "$stage"/lib/*
# RPATH, unlike RUNPATH, wins over the LD_LIBRARY_PATH that clusters' modules set.
patchelf --force-rpath --set-rpath "\$ORIGIN/../lib" "$stage"/bin/* "$stage"/lib/*

needed=$(ldd "$stage"/bin/*)
if grep -F -e "$libraries" -e 'not found' <<<"$needed"; then
  echo "package: the libraries above are not in the archive" >&2
  exit 1
fi
"$stage/bin/hashgrove" kat "$stage/share/known-answers.jsonl" >/dev/null
tar --create --gzip --owner=0 --group=0 --file "build/$name.tar.gz" --directory build/package "$name"
echo "$PWD/build/$name.tar.gz"
