// Input past one of these is refused before memory is taken for it. docs/commands.md lists them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hashgrove::limits {

inline constexpr std::uint64_t keys_in_batch = 10'000'000;
inline constexpr std::size_t id_bytes = 200;
inline constexpr std::size_t sets_in_batch = 100;
inline constexpr std::size_t manifest_bytes = std::size_t{1} << 30;
inline constexpr std::size_t manifest_row_bytes = std::size_t{1} << 20;
inline constexpr std::size_t recipient_files_in_manifest = 250'000;
inline constexpr std::uint32_t records_in_part = 4096;
inline constexpr std::uint32_t shards = 1'000'000;
inline constexpr std::size_t recipients = 16;
inline constexpr std::size_t shares = 64;
inline constexpr std::size_t context_bytes = 255;                     // FIPS 205, 10.2
inline constexpr std::size_t signature_bytes = std::size_t{1} << 20;  // ten times the largest
inline constexpr std::size_t cache_bytes = std::size_t{1} << 20;
inline constexpr std::size_t record_bytes = std::size_t{2} << 20;
/// A recipient, an identity or a public key.
inline constexpr std::size_t key_file_bytes = std::size_t{256} << 10;
inline constexpr std::size_t fragment_file_bytes = std::size_t{64} << 20;
inline constexpr std::size_t statement_bytes = std::size_t{4} << 20;  // also of a proof
inline constexpr std::size_t signed_object_bytes = std::size_t{16}
                                                   << 20;  // a certificate, a request or a CRL
inline constexpr std::size_t known_answer_file_bytes = std::size_t{64} << 20;
inline constexpr std::uint64_t keys_in_crosscheck = 100'000;
inline constexpr std::size_t passphrase_bytes = 1000;
inline constexpr std::size_t passphrase_file_bytes = std::size_t{16} << 10;
inline constexpr std::uint64_t kdf_memory_bytes = std::uint64_t{4} << 30;
inline constexpr std::uint64_t kdf_passes = 1024;
inline constexpr std::uint64_t kdf_work_bytes = std::uint64_t{64} << 30;  // memory times passes
inline constexpr std::uint64_t kdf_lanes = 16;
inline constexpr std::uint64_t identity_iterations = 10'000'000;
inline constexpr std::uint64_t identity_scrypt_bytes = std::uint64_t{32} << 20;  // OpenSSL's own limit
inline constexpr std::uint64_t identity_scrypt_work_bytes = std::uint64_t{8} << 30;
inline constexpr std::size_t lyra2_output_bytes = std::size_t{64} << 10;  // in a known answer
inline constexpr unsigned hss_total_height = 60;
inline constexpr unsigned threads = 1024;

}  // namespace hashgrove::limits
