#!/usr/bin/env bash
# Run by './run package': an archive that runs wherever it is unpacked, given glibc 2.28 and, for the GPU,
# the driver. The CUDA runtime is linked in, and the other libraries lie beside the programs.
#
#   scripts/package.sh BUILD-FOLDER ENVIRONMENT
set -euo pipefail
cd "$(dirname "$0")/.."

programs=("$1"/bin/hashgrove{,-service,-bench})
name=$("${programs[0]}" --version | tr ' ' -)-linux-$(uname -m)
stage=build/package/$name
rm -rf build/package
mkdir -p "$stage"/{bin,share}

cp "${programs[@]}" "$stage/bin"
cp scripts/{check-gpu.sh,acvp_to_kat.py} "$stage"
cp -r LICENSE README.md CHANGELOG.md deploy docs examples proto "$stage/share"
cat tests/data/known-{answers,signatures}.jsonl tests/data/peer-answers/*.jsonl >"$stage/share/known-answers.jsonl"

python -B scripts/bundle_libraries.py "$2" "$stage"
"$stage/bin/hashgrove" kat "$stage/share/known-answers.jsonl" >/dev/null
tar --create --gzip --owner=0 --group=0 --file "build/$name.tar.gz" --directory build/package "$name"
echo "$PWD/build/$name.tar.gz"
