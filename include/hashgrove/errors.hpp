// Errors, and the one table of their codes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

// Each row has the code, its name, the program's exit status, and the gRPC status. A name never changes, and
// is also the reason that the service gives. docs/errors.md says what each one means.
// clang-format off
#define HASHGROVE_CODES(ROW)                                                      \
  ROW(none,                  "",                       0, ok)                     \
  ROW(invalid_input,         "INVALID_INPUT",          2, invalid_argument)       \
  ROW(machine_failed,        "MACHINE_FAILED",         3, internal)               \
  ROW(mismatch,              "MISMATCH",               1, internal)               \
  ROW(bad_usage,             "BAD_USAGE",              2, invalid_argument)       \
  ROW(option_not_applicable, "OPTION_NOT_APPLICABLE",  2, invalid_argument)       \
  ROW(out_of_memory,         "OUT_OF_MEMORY",          3, resource_exhausted)     \
  ROW(file_unusable,         "FILE_UNUSABLE",          2, failed_precondition)    \
  ROW(file_too_large,        "FILE_TOO_LARGE",         2, invalid_argument)       \
  ROW(file_exists,           "FILE_EXISTS",            2, already_exists)         \
  ROW(disk_full,             "DISK_FULL",              3, resource_exhausted)     \
  ROW(backend_unavailable,   "BACKEND_UNAVAILABLE",    3, unavailable)            \
  ROW(backend_fault,         "BACKEND_FAULT",          1, internal)               \
  ROW(stopped,               "STOPPED",                1, cancelled)              \
  ROW(unknown_set,           "UNKNOWN_SET",            2, invalid_argument)       \
  ROW(set_needed,            "SET_NEEDED",             2, invalid_argument)       \
  ROW(invalid_manifest,      "INVALID_MANIFEST",       2, invalid_argument)       \
  ROW(raw_key_ambiguous,     "RAW_KEY_AMBIGUOUS",      2, invalid_argument)       \
  ROW(output_taken,          "OUTPUT_TAKEN",           2, already_exists)         \
  ROW(other_batch,           "OTHER_BATCH",            2, already_exists)         \
  ROW(no_room,               "NO_ROOM",                3, resource_exhausted)     \
  ROW(not_a_batch,           "NOT_A_BATCH",            2, failed_precondition)    \
  ROW(batch_damaged,         "BATCH_DAMAGED",          2, data_loss)              \
  ROW(not_packed,            "NOT_PACKED",             2, failed_precondition)    \
  ROW(id_needed,             "ID_NEEDED",              2, invalid_argument)       \
  ROW(no_such_key,           "NO_SUCH_KEY",            2, not_found)              \
  ROW(recipient_needed,      "RECIPIENT_NEEDED",       2, invalid_argument)       \
  ROW(wrong_shares,          "WRONG_SHARES",           2, invalid_argument)       \
  ROW(identity_needed,       "IDENTITY_NEEDED",        2, permission_denied)      \
  ROW(passphrase_needed,     "PASSPHRASE_NEEDED",      2, permission_denied)      \
  ROW(wrong_passphrase,      "WRONG_PASSPHRASE",       2, permission_denied)      \
  ROW(passphrase_unused,     "PASSPHRASE_UNUSED",      2, invalid_argument)       \
  ROW(passphrase_too_costly, "PASSPHRASE_TOO_COSTLY",  3, resource_exhausted)     \
  ROW(quorum_needed,         "QUORUM_NEEDED",          2, permission_denied)      \
  ROW(invalid_quorum,        "INVALID_QUORUM",         2, invalid_argument)       \
  ROW(wrong_fragment,        "WRONG_FRAGMENT",         2, permission_denied)      \
  ROW(store_unusable,        "STORE_UNUSABLE",         2, failed_precondition)    \
  ROW(maker_unusable,        "MAKER_UNUSABLE",         2, failed_precondition)    \
  ROW(no_statement,          "NO_STATEMENT",           2, failed_precondition)    \
  ROW(signature_exists,      "SIGNATURE_EXISTS",       2, already_exists)         \
  ROW(invalid_subject,       "INVALID_SUBJECT",        2, invalid_argument)       \
  ROW(invalid_request,       "INVALID_REQUEST",        2, invalid_argument)       \
  ROW(unfit_certificate,     "UNFIT_CERTIFICATE",      2, failed_precondition)    \
  ROW(unfit_prehash,         "UNFIT_PREHASH",          2, invalid_argument)       \
  ROW(invalid_digest,        "INVALID_DIGEST",         2, invalid_argument)       \
  ROW(cache_damaged,         "CACHE_DAMAGED",          2, data_loss)              \
  ROW(key_inactive,          "KEY_INACTIVE",           2, failed_precondition)    \
  ROW(key_use_unknown,       "KEY_USE_UNKNOWN",        2, failed_precondition)    \
  ROW(key_in_doubt,          "KEY_IN_DOUBT",           2, failed_precondition)    \
  ROW(index_spent,           "INDEX_SPENT",            2, failed_precondition)    \
  ROW(key_exhausted,         "KEY_EXHAUSTED",          2, failed_precondition)    \
  ROW(key_exported,          "KEY_EXPORTED",           2, failed_precondition)    \
  ROW(key_retired,           "KEY_RETIRED",            2, failed_precondition)    \
  ROW(ledger_unusable,       "LEDGER_UNUSABLE",        2, failed_precondition)    \
  ROW(ledger_damaged,        "LEDGER_DAMAGED",         2, data_loss)              \
  ROW(ledger_copied,         "LEDGER_COPIED",          2, failed_precondition)    \
  ROW(ledger_released,       "LEDGER_RELEASED",        2, failed_precondition)    \
  /* What a client makes of a call that the service gave no reason for. */        \
  ROW(tls_mismatch,          "TLS_MISMATCH",           2, unavailable)            \
  ROW(server_unreachable,    "SERVER_UNREACHABLE",     3, unavailable)            \
  ROW(keys_lost,             "KEYS_LOST",              2, failed_precondition)    \
  /* The service's reasons. Two have a second row, for a request id whose job is gone. */ \
  ROW(malformed_request,     "MALFORMED_REQUEST",      2, invalid_argument)       \
  ROW(invalid_field,         "INVALID_FIELD",          2, invalid_argument)       \
  ROW(limit_exceeded,        "LIMIT_EXCEEDED",         2, invalid_argument)       \
  ROW(unauthenticated,       "UNAUTHENTICATED",        2, unauthenticated)        \
  ROW(role_needed,           "ROLE_NEEDED",            2, permission_denied)      \
  ROW(params_not_allowed,    "PARAMS_NOT_ALLOWED",     2, permission_denied)      \
  ROW(recipient_not_allowed, "RECIPIENT_NOT_ALLOWED",  2, permission_denied)      \
  ROW(job_not_found,         "JOB_NOT_FOUND",          2, not_found)              \
  ROW(job_deleted,           "JOB_DELETED",            2, not_found)              \
  ROW(job_expired,           "JOB_EXPIRED",            2, not_found)              \
  ROW(request_deleted,       "JOB_DELETED",            2, failed_precondition)    \
  ROW(request_expired,       "JOB_EXPIRED",            2, failed_precondition)    \
  ROW(request_lost,          "JOB_LOST",               2, failed_precondition)    \
  ROW(request_id_reused,     "REQUEST_ID_REUSED",      2, already_exists)         \
  ROW(job_unfinished,        "JOB_UNFINISHED",         2, failed_precondition)    \
  ROW(index_out_of_range,    "INDEX_OUT_OF_RANGE",     2, out_of_range)           \
  ROW(request_too_large,     "REQUEST_TOO_LARGE",      2, resource_exhausted)     \
  ROW(work_quota,            "WORK_QUOTA_EXCEEDED",    2, resource_exhausted)     \
  ROW(storage_quota,         "STORAGE_QUOTA_EXCEEDED", 2, resource_exhausted)     \
  ROW(job_quota,             "JOB_QUOTA_EXCEEDED",     2, resource_exhausted)     \
  ROW(too_many_calls,        "TOO_MANY_CALLS",         3, resource_exhausted)     \
  ROW(storage_failed,        "STORAGE_FAILED",         3, unavailable)            \
  ROW(audit_failed,          "AUDIT_FAILED",           3, unavailable)            \
  ROW(statement_failed,      "STATEMENT_FAILED",       3, internal)               \
  ROW(issuer_unreachable,    "ISSUER_UNREACHABLE",     3, unavailable)            \
  ROW(device_out_of_service, "DEVICE_OUT_OF_SERVICE",  3, unavailable)            \
  ROW(shutting_down,         "SHUTTING_DOWN",          3, unavailable)            \
  ROW(call_abandoned,        "CALL_ABANDONED",         3, cancelled)              \
  ROW(stored_key_damaged,    "STORED_KEY_DAMAGED",     3, data_loss)              \
  ROW(data_in_doubt,         "DATA_IN_DOUBT",          3, data_loss)              \
  ROW(internal,              "INTERNAL",               3, internal)               \
  /* These mark notes, and are never thrown. */                                   \
  ROW(many_files,            "MANY_FILES",             0, ok)                     \
  ROW(keys_unsound,          "KEYS_UNSOUND",           0, ok)                     \
  ROW(keys_checked_less,     "KEYS_CHECKED_LESS",      0, ok)                     \
  ROW(key_handed_over,       "KEY_HANDED_OVER",        0, ok)                     \
  ROW(maker_unchecked,       "MAKER_UNCHECKED",        0, ok)                     \
  ROW(key_unconfirmed,       "KEY_UNCONFIRMED",        0, ok)                     \
  ROW(job_left,              "JOB_LEFT",               0, ok)

namespace hashgrove::inline common {

/// By gRPC's own numbers.
enum class GrpcStatus : std::uint8_t {
  ok = 0, cancelled = 1, invalid_argument = 3, not_found = 5, already_exists = 6, permission_denied = 7,
  resource_exhausted = 8, failed_precondition = 9, out_of_range = 11, internal = 13, unavailable = 14, data_loss = 15,
  unauthenticated = 16,
};
// clang-format on

#define HASHGROVE_VALUE(code, name, exit_status, grpc_status) code,
/// Later releases add codes, and may give a closer one to an error that has one of the first three today.
enum class Code : std::uint8_t { HASHGROVE_CODES(HASHGROVE_VALUE) };

struct CodeRow {
  Code code;
  std::string_view name;
  int exit_status;
  GrpcStatus grpc_status;
};

#define HASHGROVE_ROW(code, name, exit_status, grpc_status) \
  CodeRow{Code::code, name, exit_status, GrpcStatus::grpc_status},
inline constexpr std::array code_table = {HASHGROVE_CODES(HASHGROVE_ROW)};
#undef HASHGROVE_ROW
#undef HASHGROVE_VALUE
#undef HASHGROVE_CODES

constexpr const CodeRow& row_of(Code code) { return code_table.at(static_cast<std::size_t>(code)); }
inline std::string name_of(Code code) { return std::string(row_of(code).name); }

/// The values that go with a code, such as a path.
using Fields = std::map<std::string, std::string>;

/// The library throws the four kinds below and std::bad_alloc, and passes on what a caller's own function
/// throws. A message names the input and the cause, and never holds a secret. It names no option, since each
/// front end spells those in its own way, and adds its own hint by the code.
struct Error : std::runtime_error {
  explicit Error(const std::string& message, Code its_code = Code::machine_failed, Fields its_fields = {})
      : std::runtime_error(message), code(its_code), fields(std::move(its_fields)) {}

  Code code;
  Fields fields;
};

/// The request, or a file that it names, cannot be used.
struct InputError : Error {
  explicit InputError(const std::string& message, Code its_code = Code::invalid_input, Fields its_fields = {})
      : Error(message, its_code, std::move(its_fields)) {}
  /// `cause` in more words.
  InputError(const std::string& message, const Error& cause) : Error(message, cause.code, cause.fields) {}
};

struct WrongPassphrase : InputError {
  explicit WrongPassphrase(const std::string& message, Fields its_fields = {})
      : InputError(message, Code::wrong_passphrase, std::move(its_fields)) {}
};

/// A disk, a device or a library failed, or the caller stopped a signature that was under way.
struct MachineError : Error {
  using Error::Error;
};

/// Two computations that must agree did not. Nothing that depends on them was released.
struct MismatchError : Error {
  explicit MismatchError(const std::string& message, Code its_code = Code::mismatch, Fields its_fields = {})
      : Error(message, its_code, std::move(its_fields)) {}
};

}  // namespace hashgrove::inline common
