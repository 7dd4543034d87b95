// A key in its own file or in a part, as the operations that use one key see it.
#pragma once

#include "host/keys/opener.hpp"
#include "host/ledger/marker.hpp"
#include "host/signing/keys.hpp"

namespace hashgrove {

/// Errors name the file.
class StoredKey {
 public:
  explicit StoredKey(const Path& path);
  /// For a record that was read from `path` already.
  StoredKey(Path path, v1::KeyRecord record);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] bool is_in_part() const { return path_.extension() == ".jsonl"; }
  [[nodiscard]] const v1::KeyRecord& record() const { return record_; }
  [[nodiscard]] const ParameterSet& set() const { return set_; }
  [[nodiscard]] bool is_share() const {
    return record_.end_index() - record_.first_index() != set_.index_count();
  }

  /// This also proves that the record's range is the one that was sealed.
  [[nodiscard]] SigningKey open(const Opener& opener) const;

  /// These two are as they are now.
  [[nodiscard]] Path marker_folder() const { return Marker::folder_of_key(path_); }
  [[nodiscard]] Marker marker(Marker::Kind kind) const { return {marker_folder(), record_, kind}; }

  /// For a key in a part: the record beside that which names it, if there is one. Its cause is a sentence
  /// about "it".
  [[nodiscard]] std::optional<MarkerNote> record_in_part() const;
  /// For messages.
  [[nodiscard]] std::string name() const {
    return (is_in_part() ? in_quotes(record_.id()) + " in " : "") + shown(path_);
  }
  /// Throws an InputError: "cannot VERB NAME: CAUSE".
  [[noreturn]] void refuse(const std::string& verb, const std::string& cause, Code code = Code::invalid_input,
                           Fields fields = {}) const;

 private:
  Path path_;
  v1::KeyRecord record_;
  ParameterSet set_;
};

/// A key's markers stay behind if its part alone is moved. So the part's own records must name it too. The
/// keys lie in one file, and get one record together.
void record_use_in_part(std::span<const StoredKey* const> keys);

}  // namespace hashgrove
