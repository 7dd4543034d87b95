# shellcheck shell=bash
# Sourced by ./run: other implementations, from their registries.

: "${root:?}" "${cache:?}" "${environment:?}"
peer_python=$environment-peers/bin/python
bouncy_castle_version=1.87
bouncy_castle=$cache/peers/bcprov-jdk18on-$bouncy_castle_version.jar
peer_list=$root/tests/interop/environment.yml
peer_tools=$cache/peers/env-$(cksum <"$peer_list" | cut -d' ' -f1)

# fetch_bouncy_castle PART...
fetch_bouncy_castle() {
  local incoming=$cache/peers/incoming part
  for part in "$@"; do
    [[ ! -e ${bouncy_castle/bcprov-jdk/$part-jdk} ]] || continue
    rm -rf "$incoming"
    quietly mvn --batch-mode --strict-checksums dependency:copy \
      "-Dmaven.repo.local=$cache/peers/maven" "-DoutputDirectory=$incoming" \
      "-Dartifact=org.bouncycastle:$part-jdk18on:$bouncy_castle_version" || fail "cannot fetch Bouncy Castle with Maven"
    mv "$incoming/$part-jdk18on-$bouncy_castle_version.jar" "$cache/peers"
  done
}

# Leaves a JDK on the PATH. The machine's own comes first, since it knows the machine's proxies and certificates.
install_bouncy_castle() {
  if ! command -v javac >/dev/null || ! command -v mvn >/dev/null; then
    locked "$cache/lock" install_groups "$environment-java" java
    export JAVA_HOME=$environment-java/lib/jvm PATH=$environment-java/bin:$PATH
  fi
  locked "$cache/lock" fetch_bouncy_castle bcprov "$@"
}

install_peers() {
  install_bouncy_castle bcpkix bcutil
  package_list=$peer_list locked "$cache/lock" install_groups "$peer_tools" base
  locked "$cache/lock" install_python_packages "$peer_python" "$root/tests/interop/requirements.txt"
}

run_interop_tests() {
  local jars=$bouncy_castle:${bouncy_castle/bcprov-jdk/bcpkix-jdk}:${bouncy_castle/bcprov-jdk/bcutil-jdk}
  javac -Xlint:all -Werror -cp "$jars" -d "$root/build/interop" "$root"/tests/interop/*.java
  HASHGROVE=$root/build/bin/hashgrove OPENSSL=$environment/bin/openssl CLASSPATH=$root/build/interop:$jars \
    NEW_JAVA=$peer_tools/lib/jvm/bin/java MBED_TLS=$peer_tools/lib/libmbedcrypto.so \
    "$peer_python" -B -m unittest discover --start-directory "$root/tests/interop" --pattern '*_test.py' --verbose "$@"
}
