# What ./run installs. A line marked with a group is installed only when a command needs that group.
name: hashgrove
channels:
  - conda-forge
dependencies:
  - gxx=14
  - binutils>=2.40  # ar and strip, which a bare system lacks
  - sysroot_linux-64=2.28  # so that the program runs on RHEL 8 and later
  - cmake>=3.28
  - ninja>=1.11
  - ccache>=4.8
  - openssl>=3.6.3,<4  # earlier ones have flaws in reading sealed keys
  - libprotobuf>=6.31
  - cli11>=2.6
  - nlohmann_json>=3.11
  - libutf8proc>=2.9
  - libiconv>=1.17  # glibc's needs modules that the package could not carry
  # Held to one series, since reloading certificates needs its experimental API. It is installed even without
  # the server, since it decides the version of libprotobuf.
  - libgrpc=1.83
  - libsqlite>=3.45
  - libpq>=17
  - jwt-cpp>=0.7.1
  - libcurl>=8
  - spdlog>=1.14
  - prometheus-cpp>=1.3
  - zlib>=1.3
  - tomlplusplus>=3.3
  - cuda-version=13.0  # group: cuda
  - cuda-nvcc  # group: cuda
  - cuda-cudart-static  # group: cuda
  - cuda-cccl  # group: cuda
  - openmpi>=5  # group: mpi
  - cuda-cuobjdump  # group: dev
  - cuda-nvdisasm  # group: dev
  - gtest>=1.15  # group: dev
  - gmock>=1.15  # group: dev
  - benchmark>=1.9  # group: dev
  - patchelf>=0.17  # group: dev
  - grpcurl>=1.9  # group: dev
  - postgresql>=17  # group: dev
  - python=3.13  # group: dev
  - clang=22  # group: lint
  - clang-tools=22  # group: lint
  - clang-format=22  # group: lint
  - shellcheck>=0.10  # group: lint
  - buf>=1.50  # group: lint
  - python>=3.11  # group: lint
  - clangxx=22  # group: fuzz
  - compiler-rt=22  # group: fuzz
  - llvm-openmp=22  # group: fuzz
  - kubernetes-helm>=3.14  # group: deploy
  - netavark  # group: deploy
  - docker-compose>=2.24  # group: deploy
  - buildah>=1.35  # group: deploy
  - openjdk>=17  # group: java
  - maven>=3.8  # group: java
