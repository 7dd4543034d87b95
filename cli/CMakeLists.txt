add_library(hashgrove_commands OBJECT
  arguments.cpp
  backends.cpp
  check.cpp
  console.cpp
  crosscheck.cpp
  identity.cpp
  inspect.cpp
  kat.cpp
  keygen.cpp
  list.cpp
  main.cpp
  params.cpp
  process.cpp
  shared.cpp)
target_link_libraries(hashgrove_commands PUBLIC hashgrove_host CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(hashgrove_program)
target_link_libraries(hashgrove_program PRIVATE hashgrove_commands hashgrove)
set_target_properties(hashgrove_program PROPERTIES OUTPUT_NAME hashgrove)
install(TARGETS hashgrove_program)
