# From seeds to checked trees, and files. It is free of Protobuf, so that it can run under ThreadSanitizer.
add_library(hashgrove_trees STATIC
  base/database.cpp base/files.cpp base/hasher.cpp base/local_disk.cpp base/machine.cpp
  base/openssl.cpp base/text.cpp base/version.cpp engine/compare.cpp engine/crosscheck.cpp
  engine/estimate.cpp engine/fastest_path.cpp engine/self_test.cpp
  reference/lms.cpp reference/slh_dsa.cpp reference/tree.cpp reference/xmss.cpp
  schemes/lms.cpp schemes/lms_names.cpp schemes/params.cpp schemes/slh_dsa.cpp schemes/xmss.cpp)
target_link_libraries(hashgrove_trees PUBLIC hashgrove_kernels OpenSSL::Crypto Threads::Threads
  PRIVATE OpenMP::OpenMP_CXX SQLite3::SQLite3)

# The part of that library which threads share, and which those tests therefore compile again. Any thread may be
# the first to use the tables of sets.
add_library(hashgrove_pipeline OBJECT
  engine/device_pool.cpp engine/engine.cpp engine/launch.cpp engine/launch_threads.cpp engine/pipeline.cpp
  engine/parallel.cpp engine/planner.cpp engine/sampler.cpp engine/tiled_build.cpp schemes/table.cpp)
target_link_libraries(hashgrove_pipeline PRIVATE OpenSSL::Crypto Threads::Threads)
target_link_libraries(hashgrove_trees PRIVATE hashgrove_pipeline)
target_compile_definitions(hashgrove_trees PRIVATE HASHGROVE_VERSION="${PROJECT_VERSION}")

# The rest. A program adds one implementation of the CUDA back end; the `hashgrove` target has the real one.
add_library(hashgrove_host STATIC
  base/csv.cpp base/der.cpp base/group_writer.cpp base/json_line.cpp base/json_message.cpp base/lines.cpp
  base/numbered_files.cpp base/unicode.cpp batch/batch_run.cpp batch/copy_keys.cpp batch/cost.cpp
  batch/description.cpp batch/hand_over.cpp batch/history.cpp batch/key_list.cpp batch/key_source.cpp
  batch/loose_store.cpp batch/packed_store.cpp batch/part_maker.cpp batch/part_reader.cpp batch/parts.cpp
  batch/provenance.cpp batch/receipt.cpp batch/request.cpp batch/reseal.cpp batch/stated_batch.cpp
  batch/store.cpp batch/survey.cpp
  batch/vouchers.cpp engine/backends.cpp engine/engines.cpp interchange/export.cpp interchange/formats.cpp
  interchange/hss_layouts.cpp interchange/hss_peer_keys.cpp interchange/peer_keys.cpp
  interchange/public_key_reading.cpp interchange/public_key_writing.cpp interchange/xmss_layouts.cpp
  interchange/xmss_peer_keys.cpp keys/certificate.cpp keys/encrypted_key.cpp keys/envelope.cpp
  keys/envelope_layout.cpp keys/find_opener.cpp keys/generate.cpp keys/identity.cpp keys/ids.cpp keys/kdf.cpp
  keys/key_file.cpp keys/opener.cpp keys/other_forms.cpp keys/owners.cpp keys/passed_fragments.cpp keys/passphrase.cpp
  keys/passphrase_key.cpp keys/plain_ecdh.cpp keys/private_key.cpp keys/private_state.cpp keys/public_key_info.cpp
  keys/quorum.cpp keys/rebuild.cpp keys/recipient.cpp keys/record.cpp keys/secret_sharing.cpp ledger/activation.cpp
  ledger/copies.cpp ledger/evidence.cpp ledger/group_signer.cpp ledger/journal.cpp ledger/ledger.cpp ledger/marker.cpp
  ledger/retirement.cpp ledger/signature_count.cpp ledger/signer.cpp ledger/spent_mark.cpp ledger/stored_key.cpp
  ledger/witness.cpp manifest/id_shapes.cpp manifest/json_rows.cpp manifest/manifest.cpp manifest/margins.cpp
  manifest/rows.cpp manifest/table_rows.cpp manifest/unused_columns.cpp pki/issuing.cpp pki/names.cpp pki/revoking.cpp
  pki/signed_data.cpp pki/signed_object.cpp signing/hss.cpp signing/key_trees.cpp signing/keys.cpp
  signing/lms_keys.cpp signing/message.cpp signing/prehash.cpp signing/signatures.cpp signing/signing_backends.cpp
  signing/signing_tree.cpp signing/slh_dsa_message.cpp signing/slh_dsa_signing.cpp signing/slh_dsa_verifying.cpp
  signing/xmss.cpp statement/maker.cpp statement/merkle.cpp statement/statement.cpp statement/statement_files.cpp)
target_include_directories(hashgrove_host SYSTEM PRIVATE "${HASHGROVE_UTF8PROC_INCLUDE}")
target_link_libraries(hashgrove_host PUBLIC hashgrove_trees hashgrove_proto
  PRIVATE nlohmann_json::nlohmann_json Iconv::Iconv "${HASHGROVE_UTF8PROC}")
compile_as_one(hashgrove_trees hashgrove_pipeline hashgrove_host)
optimise_less_for_a_quick_start(-O1 hashgrove_trees hashgrove_pipeline hashgrove_host)
# Each scheme's files use the same private names, which are the standards'.
set(HASHGROVE_UNGROUPED reference/xmss.cpp schemes/slh_dsa.cpp schemes/xmss.cpp)
list(TRANSFORM HASHGROVE_UNGROUPED PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set_source_files_properties(${HASHGROVE_UNGROUPED} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(HASHGROVE_UNGROUPED ${HASHGROVE_UNGROUPED} PARENT_SCOPE)

add_library(hashgrove INTERFACE)
target_link_libraries(hashgrove INTERFACE hashgrove_host hashgrove_cuda)
