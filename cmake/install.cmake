include(CMakePackageConfigHelpers)

set(programs hashgrove_program)
set(libraries hashgrove_api)
if(HASHGROVE_SERVER)
  list(APPEND programs hashgrove_service_program)
  list(APPEND libraries hashgrove_service_api)
endif()
# They go on using the libraries that they were built with, wherever those lie.
set_target_properties(${programs} ${libraries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# What the Python package is made of.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
install(TARGETS ${programs})
install(TARGETS ${libraries} EXPORT hashgrove FILE_SET HEADERS)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/hashgrove")
install(EXPORT hashgrove NAMESPACE hashgrove:: FILE hashgrove-targets.cmake DESTINATION "${package_folder}")
configure_file(cmake/hashgrove-config.cmake.in hashgrove-config.cmake @ONLY)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/hashgrove-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/hashgrove-config.cmake" "${PROJECT_BINARY_DIR}/hashgrove-config-version.cmake"
  DESTINATION "${package_folder}")
install(DIRECTORY proto/hashgrove DESTINATION "${CMAKE_INSTALL_DATADIR}/hashgrove/proto")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME extras)
if(HASHGROVE_MPI)
  list(APPEND programs hashgrove_mpi)
  set_target_properties(hashgrove_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hashgrove_mpi)
endif()
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(PROGRAMS scripts/acvp_to_kat.py DESTINATION "${CMAKE_INSTALL_DATADIR}/hashgrove")
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)
install(DIRECTORY proto/hashgrove DESTINATION "${CMAKE_INSTALL_DOCDIR}/proto")  # The manual links to them.

set(completions "${PROJECT_BINARY_DIR}/completions")
file(MAKE_DIRECTORY "${completions}")
add_custom_command(OUTPUT "${completions}/hashgrove" "${completions}/_hashgrove" "${completions}/hashgrove.fish"
  COMMAND hashgrove_program completions bash > hashgrove
  COMMAND hashgrove_program completions zsh > _hashgrove
  COMMAND hashgrove_program completions fish > hashgrove.fish
  DEPENDS hashgrove_program WORKING_DIRECTORY "${completions}" VERBATIM)
add_custom_target(hashgrove_installable ALL DEPENDS "${completions}/hashgrove")
add_dependencies(hashgrove_installable ${programs} ${libraries})
install(FILES "${completions}/hashgrove" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES "${completions}/_hashgrove" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES "${completions}/hashgrove.fish" DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
