#include "host/batch/receipt.hpp"

#include <format>

#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"

namespace hashgrove {

std::string order_digest(const BatchDescription& description, std::uint32_t part) {
  const v1::Batch& batch = description.batch;
  const Parts::Range places = description.parts.places(part);
  const auto list = [](const auto& texts) { return joined({texts.begin(), texts.end()}, " "); };
  return to_hex(sha256(as_bytes(std::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n", list(batch.params()),
                                            batch.ids_sha256(), batch.rows_sha256(), list(batch.recipients()),
                                            list(batch.shares()), places.first, places.end))));
}

void ReceiptMaker::add(const std::string& checksum, const std::string& check_level) {
  checksums_.add(as_bytes(checksum));
  if (lowest_check_.empty() || lowest_check_ == "cross" || check_level == "sample")
    lowest_check_ = check_level;
}

v1::Receipt ReceiptMaker::finish(const BatchDescription& description, std::uint32_t part,
                                 const std::string& file_sha256) {
  v1::Receipt receipt;
  receipt.set_format(receipt_format);
  receipt.set_order_sha256(order_digest(description, part));
  receipt.set_file_sha256(file_sha256);
  receipt.set_records_sha256(to_hex(checksums_.finish()));
  receipt.set_check(lowest_check_);
  return receipt;
}

v1::Receipt read_receipt(const Folder& folder, std::uint32_t part) {
  const Path path = folder.path() / receipt_file_name(part);
  std::error_code unknown;
  if (!is_regular_file(path, unknown)) throw InputError(shown(path) + " is not a file");
  const Bytes saved = read_file(path, limits::key_file_bytes);
  v1::Receipt receipt;
  try {
    parse_stored_json(saved, "receipt", receipt_format, receipt);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what(), error);
  }
  return receipt;
}

void publish_receipt(const Folder& folder, std::uint32_t part, const v1::Receipt& receipt) {
  StagedFile file(folder, receipt_file_name(part), as_bytes(to_json_line(receipt)), public_file_mode);
  // A receipt that survived a power cut without its part would block those ids for ever.
  folder.sync();
  std::ignore = file.link();
  folder.sync();
}

}  // namespace hashgrove
