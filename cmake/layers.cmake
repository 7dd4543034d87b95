# Fails the build if a file includes a header that its layer may not use, or names an option of the programs.
# It is also the script that does so:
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
  file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/${folder}/*" "${ROOT}/${folder}")
  foreach(file IN LISTS files)
    file(STRINGS "${ROOT}/${file}" lines REGEX "^ *# *include *[<\"](\\.\\./|${headers})")
    foreach(line IN LISTS lines)
      message(SEND_ERROR "${file} has ${line}, but ${reason}.")
    endforeach()
  endforeach()
endfunction()

# The other public headers have the names that all layers share, such as errors and events.
set(operations "api/|hashgrove/(hashgrove|keygen|batch|signing|interchange|audit|cluster|custody|pki)\\.hpp")
set(service "server/|grpc|prometheus/|spdlog/|hashgrove/v1/service|hashgrove/service")
set(programs "cli/|CLI/|mpi\\.h|bench/|tests/")
set(gpu "cuda|thrust/")
set(inside "api/|host/|kernels/|hashgrove/v1/|google/|grpc|openssl/|${gpu}")

forbid(kernels "host/|${operations}|${service}|${programs}|hashgrove/[^e]|hashgrove/events|google/|openssl/|sqlite|nlohmann/|fstream|iostream|filesystem"
  "the kernels only hash")
forbid(host "${operations}|${service}|${programs}|${gpu}" "host/ may use only kernels/, the stored messages and the shared names")
forbid(host/reference "kernels/[a-z0-9_]+/" "the reference shares no code with the kernels")
# Each may use only those before it.
set(above base schemes reference engine keys statement signing ledger batch manifest interchange pki)
while(above)
  list(POP_FRONT above folder)
  list(JOIN above "|" later)
  forbid(host/${folder} "host/(${later})/" "the folders of host/ stand in the order that cmake/layers.cmake gives")
endwhile()
forbid(server "${operations}|${programs}|${gpu}" "server/ may use only host/ and what lies below it")
foreach(folder jobs sqlite postgres)
  forbid(server/${folder} "grpc|google/|hashgrove/v1/" "it must run under ThreadSanitizer, which Protobuf and gRPC cannot")
endforeach()
forbid(server/jobs "server/(sqlite|postgres)/" "jobs know their store only by its interface")
forbid(api "${programs}|${gpu}" "api/ may use only server/, host/ and what lies below them")
forbid(include "${inside}|server/|${programs}" "a public header needs only the standard library")
forbid(python/native "${inside}|server/|${programs}" "the Python package may use only the public headers")
# cli/ may start a server, through headers that show nothing of what lies below.
forbid(cli "${inside}|bench/|tests/|server/(jobs|sqlite|postgres|storage|rpc|client|observe|key_making|config/(c|l|tls|sett))" "cli/ may use only the public headers")
foreach(header admin.hpp server.hpp config/address.hpp config/setup.hpp config/token.hpp)
  forbid(server/${header} "${inside}" "cli/ includes it")
endforeach()

# Other programs' options are named only where a file is told how to convert it.
file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/kernels/*pp" "${ROOT}/host/*pp" "${ROOT}/api/*pp" "${ROOT}/server/client/*pp")
list(REMOVE_ITEM files host/keys/other_forms.cpp)
foreach(file IN LISTS files)
  file(STRINGS "${ROOT}/${file}" lines REGEX "^([^\"]*\"[^\"]*\")*[^\"]*\"([^\"]* )?(--[a-z]|'hashgrove )")
  if(lines)
    message(SEND_ERROR "${file} names an option or a command. Give the error a code, and cli/hints.cpp its hint.")
  endif()
endforeach()
