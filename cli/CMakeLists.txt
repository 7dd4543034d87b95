# What all three programs use.
add_library(hashgrove_cli STATIC batch_making.cpp console.cpp hints.cpp passphrase.cpp process.cpp terminal.cpp)
target_link_libraries(hashgrove_cli PUBLIC hashgrove_operations)

add_library(hashgrove_commands OBJECT
  audit_commands.cpp batch_commands.cpp completions.cpp interchange_commands.cpp key_state_commands.cpp main.cpp
  making_commands.cpp pki_commands.cpp service_options.cpp signing_commands.cpp)
target_link_libraries(hashgrove_commands PUBLIC hashgrove_cli CLI11::CLI11)

add_executable(hashgrove_program service_elsewhere.cpp)
target_link_libraries(hashgrove_program PRIVATE hashgrove_commands hashgrove)
set_target_properties(hashgrove_program PROPERTIES OUTPUT_NAME hashgrove)
check_layers_of(hashgrove_program)
set(libraries hashgrove_cli hashgrove_commands hashgrove_program)

# With hashgrove_commands, this makes a program that has every command itself.
if(HASHGROVE_SERVER)
  add_library(hashgrove_service_commands STATIC service_commands.cpp)
  target_link_libraries(hashgrove_service_commands PRIVATE hashgrove_cli hashgrove_service_operations)

  add_executable(hashgrove_service_program)
  target_link_libraries(hashgrove_service_program PRIVATE hashgrove_commands hashgrove_service_commands hashgrove)
  set_target_properties(hashgrove_service_program PROPERTIES OUTPUT_NAME hashgrove-service)
  add_dependencies(hashgrove_program hashgrove_service_program)
else()
  add_library(hashgrove_service_commands STATIC EXCLUDE_FROM_ALL service_elsewhere.cpp)
  target_link_libraries(hashgrove_service_commands PRIVATE hashgrove_cli)
endif()
list(APPEND libraries hashgrove_service_commands)

if(HASHGROVE_MPI)
  add_library(hashgrove_ranks OBJECT mpi/main.cpp mpi/world.cpp)
  target_link_libraries(hashgrove_ranks PUBLIC hashgrove_cli hashgrove_cluster CLI11::CLI11 MPI::MPI_CXX)
  list(APPEND libraries hashgrove_ranks)

  add_executable(hashgrove_mpi)
  target_link_libraries(hashgrove_mpi PRIVATE hashgrove_ranks hashgrove)
  set_target_properties(hashgrove_mpi PROPERTIES OUTPUT_NAME hashgrove-mpi)
endif()

compile_in_groups(${libraries})
# Nothing here is hot, and CLI11 is slow to optimise.
foreach(target ${libraries})
  target_compile_options(${target} PRIVATE $<IF:$<BOOL:${HASHGROVE_SANITIZE}>,-O0,-O1>)
endforeach()
optimise_less_for_a_quick_start(-O0 ${libraries})
