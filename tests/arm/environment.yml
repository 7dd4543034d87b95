# What './run test arm' installs on x86-64. The group "target" is installed apart, for linux-aarch64.
name: hashgrove-arm
channels:
  - conda-forge
dependencies:
  - gxx_impl_linux-aarch64=14
  - sysroot_linux-aarch64=2.28
  - cli11>=2.6  # group: tools
  - nlohmann_json>=3.11  # group: tools
  - libprotobuf=6.33.5  # for protoc, which must match the target's library  # group: tools
  - qemu-execve-aarch64>=10  # for its models of recent CPUs  # group: tools
  - openssl>=3.6.3,<4  # group: target
  - libprotobuf=6.33.5  # group: target
  - libutf8proc>=2.9  # group: target
  - libiconv>=1.17  # group: target
  - libsqlite>=3.45  # group: target
  - libgomp  # group: target
  - zlib>=1.3  # group: target
