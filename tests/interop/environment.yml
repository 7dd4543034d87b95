# Peers from conda-forge, which './run test interop' installs apart from the build's environment.
name: hashgrove-peers
channels:
  - conda-forge
dependencies:
  - openjdk>=25  # earlier ones may not read an HSS key as RFC 9802 has it
  - mbedtls>=3.6
