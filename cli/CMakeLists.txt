add_library(hashgrove_commands OBJECT
  activate.cpp
  arguments.cpp
  backends.cpp
  batch_making.cpp
  check.cpp
  console.cpp
  crosscheck.cpp
  export.cpp
  identity.cpp
  inspect.cpp
  kat.cpp
  key_use.cpp
  keygen.cpp
  known_answer.cpp
  list.cpp
  main.cpp
  params.cpp
  process.cpp
  shared.cpp
  sign.cpp
  verify.cpp)
target_link_libraries(hashgrove_commands PUBLIC hashgrove_host CLI11::CLI11 nlohmann_json::nlohmann_json)

if(HASHGROVE_SERVER)
  add_library(hashgrove_service_commands STATIC health.cpp jobs.cpp serve.cpp submit.cpp token.cpp)
  target_link_libraries(hashgrove_service_commands PRIVATE hashgrove_server)
else()
  add_library(hashgrove_service_commands STATIC service_absent.cpp)
endif()
target_link_libraries(hashgrove_commands INTERFACE hashgrove_service_commands)
compile_in_groups(hashgrove_commands hashgrove_service_commands)
# Nothing here is hot, and CLI11 is slow to optimise.
foreach(target hashgrove_commands hashgrove_service_commands)
  target_compile_options(${target} PRIVATE $<IF:$<BOOL:${HASHGROVE_SANITIZE}>,-O0,-O1>)
endforeach()

add_executable(hashgrove_program)
target_link_libraries(hashgrove_program PRIVATE hashgrove_commands hashgrove)
set_target_properties(hashgrove_program PROPERTIES OUTPUT_NAME hashgrove)
install(TARGETS hashgrove_program)
