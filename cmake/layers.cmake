# Fails the build if a file includes a header that its layer may not use. It is also the script that does so:
#
#   cmake -DROOT=CHECKOUT -P cmake/layers.cmake

if(NOT CMAKE_SCRIPT_MODE_FILE)
  # Before each link of `target`, and so whenever anything in it has changed.
  function(check_layers_of target)
    add_custom_command(TARGET ${target} PRE_LINK VERBATIM
      COMMAND ${CMAKE_COMMAND} "-DROOT=${PROJECT_SOURCE_DIR}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  endfunction()
  return()
endif()

function(forbid folder headers reason)
  file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/${folder}/*")
  foreach(file IN LISTS files)
    file(STRINGS "${ROOT}/${file}" lines REGEX "^ *# *include *[<\"](\\.\\./|${headers})")
    foreach(line IN LISTS lines)
      message(SEND_ERROR "${file} has ${line}, but ${reason}.")
    endforeach()
  endforeach()
endfunction()

set(service "server/|grpc|prometheus/|spdlog/|hashgrove/v1/service")
set(programs "cli/|CLI/|mpi\\.h|bench/|tests/")
set(public "api/|hashgrove/[a-z_]+\\.hpp")
set(gpu "cuda|thrust/")

forbid(kernels "host/|${public}|${service}|${programs}|hashgrove/|google/|openssl/|sqlite|nlohmann/|fstream|iostream|filesystem"
  "the kernels only hash")
forbid(host "${public}|${service}|${programs}|${gpu}" "host/ may use only kernels/ and the stored messages")
forbid(host/reference "kernels/[a-z0-9_]+/" "the reference shares no code with the kernels")
forbid(api "${service}|${programs}|${gpu}" "api/ may use only host/ and what lies below it")
forbid(api/include "api/|host/|kernels/|hashgrove/v1/|google/|openssl/" "a public header needs only the standard library")
forbid(server "${public}|${programs}|${gpu}" "server/ may use only host/ and what lies below it")
forbid(server/jobs "grpc|google/|hashgrove/v1/" "server/jobs/ must run under ThreadSanitizer, which Protobuf and gRPC cannot")
forbid(cli "${public}|bench/|tests/|${gpu}" "cli/ may use only server/, host/ and what lies below them")
