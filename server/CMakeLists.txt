# The scheduler and the job stores. They are free of Protobuf and gRPC, so that they can run under
# ThreadSanitizer.
add_library(hashgrove_jobs STATIC
  jobs/appetite.cpp jobs/fair_queue.cpp jobs/job.cpp jobs/job_store.cpp jobs/jobs.cpp jobs/key_sequence.cpp
  jobs/producer.cpp jobs/quota.cpp jobs/recovery.cpp jobs/scheduler.cpp jobs/worker.cpp jobs/worker_leases.cpp
  sqlite/commit_mark.cpp sqlite/disk_reserve.cpp sqlite/job_board.cpp sqlite/job_rows.cpp sqlite/slices.cpp
  sqlite/schema.cpp sqlite/sqlite_leases.cpp sqlite/sqlite_store.cpp
  postgres/connection.cpp postgres/history.cpp postgres/layout.cpp postgres/membership.cpp postgres/notices.cpp
  postgres/pool.cpp postgres/postgres_leases.cpp postgres/postgres_store.cpp postgres/tables.cpp
  postgres/take_over.cpp postgres/url.cpp)
target_link_libraries(hashgrove_jobs PUBLIC hashgrove_trees PostgreSQL::PostgreSQL)
target_compile_options(hashgrove_jobs PRIVATE -O1)

add_library(hashgrove_wire STATIC rpc/error_details.proto rpc/health.proto)
protobuf_generate(TARGET hashgrove_wire IMPORT_DIRS "${PROJECT_SOURCE_DIR}" PROTOC_OUT_DIR "${PROJECT_BINARY_DIR}/wire")
target_include_directories(hashgrove_wire SYSTEM PUBLIC "${PROJECT_BINARY_DIR}/wire")
target_link_libraries(hashgrove_wire PUBLIC hashgrove_proto)
target_compile_options(hashgrove_wire PRIVATE -w)

add_library(hashgrove_server STATIC
  admin.cpp
  client/client.cpp
  client/job_orders.cpp
  client/proxy.cpp
  client/retrying.cpp
  client/submission.cpp
  config/address.cpp
  config/client_authorities.cpp
  config/config.cpp
  config/download.cpp
  config/live_config.cpp
  config/settings.cpp
  config/setup.cpp
  config/tls_files.cpp
  config/token.cpp
  key_making.cpp
  observe/audit.cpp
  observe/audit_chain.cpp
  observe/audit_reader.cpp
  observe/audit_verifier.cpp
  observe/log.cpp
  observe/metrics.cpp
  rpc/admission.cpp
  rpc/authentication.cpp
  rpc/call.cpp
  rpc/intake.cpp
  rpc/issuer.cpp
  rpc/key_service.cpp
  rpc/messages.cpp
  rpc/parsing.cpp
  rpc/reflection_limit.cpp
  rpc/requests.cpp
  rpc/status.cpp
  rpc/transport.cpp
  server.cpp
  statements.cpp
  storage.cpp)
target_link_libraries(hashgrove_server
  PUBLIC hashgrove_host hashgrove_jobs hashgrove_service_proto hashgrove_wire
  PRIVATE CURL::libcurl nlohmann_json::nlohmann_json gRPC::grpc++_reflection prometheus-cpp::pull spdlog::spdlog tomlplusplus::tomlplusplus
          absl::log_initialize absl::log_sink_registry absl::log_globals)
target_include_directories(hashgrove_server SYSTEM PRIVATE "${HASHGROVE_JWT_INCLUDE}")
target_compile_definitions(hashgrove_server PRIVATE JWT_DISABLE_PICOJSON)
# None of this is hot, and gRPC's and Protobuf's headers are slow to optimise.
target_compile_options(hashgrove_server PRIVATE $<IF:$<BOOL:${HASHGROVE_SANITIZE}>,-O0,-O1>)
compile_in_groups(hashgrove_jobs hashgrove_server)
