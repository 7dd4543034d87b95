# The scheduler and the job stores. ThreadSanitizer needs their sources and the pipeline's compiled again; those
# objects take the place of the libraries'.
add_tests(jobs damaged_store_test.cpp fair_queue_test.cpp history_test.cpp job_store_test.cpp jobs_test.cpp
  postgres.cpp sqlite_store_test.cpp)
target_link_libraries(jobs PRIVATE hashgrove_jobs)
if(NOT HASHGROVE_SANITIZE)
  get_target_property(watched hashgrove_jobs SOURCES)
  list(TRANSFORM watched PREPEND "${PROJECT_SOURCE_DIR}/server/")
  target_sources(jobs PRIVATE ${watched} ${HASHGROVE_PIPELINE_SOURCES} ../support/thread_sanitizer_test.cpp)
  target_compile_options(jobs PRIVATE -fsanitize=thread -g1)
  target_link_options(jobs PRIVATE -fsanitize=thread)
endif()

add_tests(service_api ../api/service_test.cpp)
target_link_libraries(service_api PRIVATE tested_programs hashgrove::service)

add_tests(service
  access_test.cpp api_test.cpp clients_test.cpp config_test.cpp data_folder_test.cpp evidence_test.cpp failures_test.cpp
  limits_test.cpp oidc_test.cpp orders_test.cpp postgres.cpp refusals_test.cpp replicas.cpp replicas_test.cpp service.cpp
  stalled_calls_test.cpp storm_test.cpp)
target_link_libraries(service PRIVATE tested_programs hashgrove_server hashgrove_service_stub hashgrove)

# The same tests again with the jobs in PostgreSQL, but for those that look into SQLite's files.
set(of_sqlite "*StoresNothing*:*DeletingErases*:*OffersAnotherKey*:*DeviceThatIsOutOfService:*ExpiresAtTheTime*")
gtest_discover_tests(service TEST_PREFIX exhaustive_on_postgres. TEST_FILTER "Api.*:Clients.*:Orders.*:Refusals.*:Statements.*-${of_sqlite}"
  DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 1800 ENVIRONMENT HASHGROVE_TEST_POSTGRES=1)
