#include "host/batch/vouchers.hpp"

#include <cstring>

#include "hashgrove/limits.hpp"
#include "host/base/der.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"
#include "host/base/wire.hpp"
#include "host/batch/history.hpp"
#include "host/batch/receipt.hpp"
#include "host/batch/store.hpp"
#include "host/engine/backends.hpp"
#include "host/engine/parallel.hpp"
#include "host/statement/statement_files.hpp"

namespace hashgrove {
namespace {

/// So that nothing else which the maker signs can pass for one.
constexpr std::string_view voucher_heading = "hashgrove voucher\n";
constexpr std::string_view voucher_suffix = ".voucher";

std::string digest_for_vouchers(const BatchDescription& description) {
  Sha256Hasher hasher;
  hasher.add_field(description.batch.batch_id()).add_field(order_digest(description, 0));
  hasher.add_field(description.batch.quorum());
  for (const std::uint32_t size : description.batch.part_sizes()) hasher.add_field(size);
  return to_hex(hasher.finish());
}

std::vector<Path> vouchers_in(const Folder& folder) {
  std::vector<Path> paths;
  folder.for_each_name([&](std::string_view name) {
    if (name.ends_with(voucher_suffix) && !name.starts_with('.')) paths.push_back(folder.path() / name);
  });
  return paths;
}

/// Gathers the leaves of the keys that were published.
class VoucherReader {
 public:
  VoucherReader(const Folder& folder, const BatchDescription& description)
      : description_(description),
        store_(BatchStore::open(folder, description)),
        digest_(digest_for_vouchers(description)),
        is_vouched_for_(description.parts.count()) {
    keys_.leaves.resize(description.ids.size());
    if (description.ids.size() <= most_keys_listed) keys_.listed.resize(description.ids.size());
  }

  /// One that is damaged, or is not this maker's for this batch, vouches for nothing. Thread-safe.
  void add(const Path& path) {
    Bytes saved;
    SignedContent found;
    ByteView leaves;
    try {
      if (std::error_code unknown; is_regular_file(path, unknown))
        saved = read_file(path, limits::statement_bytes);
      const auto elements = der_elements(saved, 2);
      if (!elements) return;
      found = read_signed(elements->at(0).whole);
      leaves = elements->at(1).contents;
    } catch (const InputError&) {
      return;
    }
    const std::string_view content = found.content;
    v1::Voucher voucher;
    if (found.fingerprint != description_.batch.maker() || !content.starts_with(voucher_heading) ||
        !voucher.ParseFromString(content.substr(voucher_heading.size())) ||
        voucher.format() != statement_format || voucher.batch_sha256() != digest_ ||
        voucher.leaves_sha256() != to_hex(sha256(leaves)))
      return;
    const std::scoped_lock lock(mutex_);
    take(voucher, as_text(leaves));
  }

  [[nodiscard]] const StatedKeys& keys() const { return keys_; }

  /// Empty if every key has a voucher.
  [[nodiscard]] std::string what_is_lacking() const {
    const Parts& parts = description_.parts;
    std::uint64_t keys = 0;
    std::string first;
    for (std::uint32_t part = 0; part < parts.count(); ++part) {
      if (is_vouched_for_[part]) continue;
      if (keys == 0) first = description_.ids.at(parts.index_at(parts.places(part).first));
      keys += parts.places(part).size();
    }
    if (keys == 0) return "";
    return "nothing shows that this maker made " + in_quotes(first) +
           (keys > 1 ? " and " + counted(keys - 1, "more key") : "") +
           ". Either the files were changed while the batch was unfinished, or a .voucher file was lost";
  }

 private:
  void take(const v1::Voucher& voucher, std::string_view all_leaves) {
    std::size_t first = 0;
    bool counts = false;
    for (int i = 0; i < voucher.parts_size(); ++i) {
      const std::uint32_t part = voucher.parts(i);
      const Parts::Range places = description_.parts.places(part);
      if (!is_vouched_for_.at(part) && store_->has_published(part, voucher.marks(i))) {
        counts = is_vouched_for_[part] = true;
        const std::string_view leaves =
            all_leaves.substr(first * sizeof(Digest), places.size() * sizeof(Digest));
        std::memcpy(&keys_.leaves[places.first], leaves.data(), leaves.size());
        for (std::uint32_t key = 0; !keys_.listed.empty() && key < places.size(); ++key)
          keys_.listed[places.first + key] = voucher.keys(static_cast<int>(first + key));
      }
      first += places.size();
    }
    if (counts) merge_facts(keys_.facts, voucher.facts());
  }

  const BatchDescription& description_;
  std::unique_ptr<BatchStore> store_;
  std::string digest_;
  std::mutex mutex_;
  std::vector<bool> is_vouched_for_;
  StatedKeys keys_;
};

void require_own_statement(const Folder& folder, const v1::Batch& batch, bool with_leaves) {
  const Path path = folder.path() / statement_file_name(0);
  const SignedStatement found = read_statement(path);
  if (found.fingerprint != batch.maker() || found.says.batch_id() != batch.batch_id())
    throw InputError(shown(path) + " is another maker's, or is for another batch");
  if (with_leaves) read_leaves_of(path, found);
}

}  // namespace

void leave_voucher(const Folder& folder, const BatchDescription& description, const VouchedParts& vouched,
                   const SignContent& sign) {
  v1::Voucher voucher;
  voucher.set_format(statement_format);
  voucher.set_batch_sha256(digest_for_vouchers(description));
  *voucher.mutable_facts() = vouched.keys.facts;
  voucher.mutable_parts()->Assign(vouched.parts.begin(), vouched.parts.end());
  voucher.mutable_marks()->Assign(vouched.marks.begin(), vouched.marks.end());
  const ByteView leaves = bytes_of(vouched.keys.leaves);
  voucher.set_leaves_sha256(to_hex(sha256(leaves)));
  if (description.ids.size() <= most_keys_listed)
    voucher.mutable_keys()->Assign(vouched.keys.listed.begin(), vouched.keys.listed.end());
  Bytes der = sign(std::string(voucher_heading) + voucher.SerializeAsString());
  append(der, {der_header(V_ASN1_OCTET_STRING, leaves.size()), leaves});
  try {
    std::ignore = folder.publish(to_hex(public_random(12)).append(voucher_suffix), der, public_file_mode);
  } catch (const Error&) {
    // Another run has finished the batch and swept the staged file away, so these keys will lose their race.
    if (!was_complete(folder) && !folder.has(statement_file_name(0))) throw;
  }
}

std::string conclude_statement(const Folder& folder, const BatchDescription& description,
                               const SignContent& sign, v1::Statement heading) {
  const std::string name = statement_file_name(0);
  const std::vector<Path> vouchers = vouchers_in(folder);
  bool has_stored = false;
  if (!folder.has(name)) {
    VoucherReader reader(folder, description);
    for_each_in_parallel(vouchers.size(), thread_count({}), [&](std::size_t i) { reader.add(vouchers[i]); });
    // Asked again, since another run may have finished the batch and removed them.
    if (!folder.has(name)) {
      if (std::string lacking = reader.what_is_lacking(); !lacking.empty()) return lacking;
      heading.set_batch_id(description.batch.batch_id());
      heading.set_batch_count(description.ids.size());
      store_statement(folder, name, sign_statement(std::move(heading), reader.keys(), sign),
                      reader.keys().leaves);
      has_stored = true;
    }
  }
  try {
    require_own_statement(folder, description.batch, /*with_leaves=*/!has_stored);
  } catch (const InputError& error) {
    return error.what();
  }
  // Whoever linked it may have been killed before syncing.
  if (!vouchers.empty()) folder.sync();
  std::error_code harmless;
  for (const Path& path : vouchers) remove(path, harmless);
  return "";
}

}  // namespace hashgrove
