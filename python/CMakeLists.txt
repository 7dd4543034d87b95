# The Python package's native part, over an installed hashgrove. build_backend.py makes that, and runs this.
cmake_minimum_required(VERSION 3.28)
project(hashgrove_python LANGUAGES CXX)

find_package(hashgrove REQUIRED)
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "Not found: the headers of ${Python_EXECUTABLE}. Debian and Ubuntu have them in python3-dev, "
                      "and RHEL in python3-devel.")
endif()
find_package(nanobind CONFIG REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# A domain of its own, since other modules on nanobind have another C++ library than the wheel's.
nanobind_add_module(_native STABLE_ABI PROTECT_STACK NB_SUPPRESS_WARNINGS NB_DOMAIN hashgrove
  native/arguments.cpp native/channel.cpp native/module.cpp native/operations.cpp native/signer.cpp
  native/task.cpp)
target_include_directories(_native PRIVATE "${PROJECT_SOURCE_DIR}/..")
target_link_libraries(_native PRIVATE hashgrove::service)
target_compile_definitions(_native PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(_native PRIVATE -Wall -Wextra -Wshadow -Wconversion)
target_link_options(_native PRIVATE LINKER:-z,now LINKER:-z,relro LINKER:--as-needed)
set_target_properties(_native PROPERTIES UNITY_BUILD ON COMPILE_WARNING_AS_ERROR ON INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS _native DESTINATION hashgrove)
install(PROGRAMS "${hashgrove_ROOT}/bin/hashgrove" "${hashgrove_ROOT}/bin/hashgrove-service" DESTINATION hashgrove/bin)
install(DIRECTORY "${hashgrove_ROOT}/share/hashgrove/proto" DESTINATION hashgrove/share)
install(FILES "${nanobind_DIR}/../../nanobind-${nanobind_VERSION}.dist-info/licenses/LICENSE" DESTINATION hashgrove/share/licences/nanobind)
install(FILES hashgrove_command.py DESTINATION .)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND [[${Python_EXECUTABLE}]] -B [[${PROJECT_SOURCE_DIR}/../scripts/bundle_libraries.py]] --private
          [[${HASHGROVE_ENVIRONMENT}]] \"\${CMAKE_INSTALL_PREFIX}/hashgrove\")")
