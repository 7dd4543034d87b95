# shellcheck shell=bash
# Sourced by ./run: other implementations, from their registries.

: "${root:?}" "${cache:?}" "${environment:?}"
peer_python=$environment-peers/bin/python
bouncy_castle_version=1.87
bouncy_castle=$cache/peers/bcprov-jdk18on-$bouncy_castle_version.jar

fetch_bouncy_castle() {
  [[ ! -e $bouncy_castle ]] || return 0
  local incoming=$cache/peers/incoming
  rm -rf "$incoming"
  quietly mvn --batch-mode --strict-checksums dependency:copy \
    "-Dmaven.repo.local=$cache/peers/maven" "-DoutputDirectory=$incoming" \
    "-Dartifact=org.bouncycastle:bcprov-jdk18on:$bouncy_castle_version" || fail "cannot fetch Bouncy Castle with Maven"
  mv "$incoming/${bouncy_castle##*/}" "$bouncy_castle"
}

# Leaves a JDK on the PATH. The machine's own comes first, since it knows the machine's proxies and certificates.
install_bouncy_castle() {
  if ! command -v javac >/dev/null || ! command -v mvn >/dev/null; then
    locked "$cache/lock" install_groups "$environment-java" java
    export JAVA_HOME=$environment-java/lib/jvm PATH=$environment-java/bin:$PATH
  fi
  locked "$cache/lock" fetch_bouncy_castle
}

install_peers() {
  install_bouncy_castle
  locked "$cache/lock" install_python_packages "$peer_python" "$root/tests/interop/requirements.txt"
}

run_interop_tests() {
  javac -Xlint:all -Werror -cp "$bouncy_castle" -d "$root/build/interop" "$root/tests/interop/BouncyCastlePeer.java"
  HASHGROVE=$root/build/bin/hashgrove OPENSSL=$environment/bin/openssl CLASSPATH=$root/build/interop:$bouncy_castle \
    "$peer_python" -B "$root/tests/interop/interop_test.py" --verbose "$@"
}
