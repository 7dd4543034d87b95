#include "host/batch/survey.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "host/limits.hpp"
#include "host/sealing/key_file.hpp"
#include "host/storage/record.hpp"
#include "host/util/text.hpp"
#include "kernels/errors.hpp"

namespace hashgrove {
namespace {

/// A share's files are there to be taken away, but one that is still there must be this key's.
std::string wrong_share_file(const Folder& folder, const v1::KeyRecord& record) {
  for (int share = 0; share < record.shares_size(); ++share) {
    const Path path = folder.path() / share_folder_name(share) / record.id();
    const Path key_path = path.native() + ".key";
    const Path public_path = path.native() + ".pub";
    std::error_code unknown;
    bool sound = !exists(public_path, unknown) || holds_public_key(public_path, record);
    try {
      if (sound && is_regular_file(key_path, unknown))
        sound = read_record(key_path).checksum() == share_record(record, share).checksum();
    } catch (const InputError&) {
      sound = false;
    }
    if (!sound) {
      return shown(key_path) +
             " or its .pub file is damaged, or is not this key's; remove both, and the .pub file beside the "
             "key, and run keygen again";
    }
  }
  return "";
}

void examine(const Folder& folder, const v1::Batch& batch, SurveyedKey& key) {
  const auto report = [&](KeyState state, std::string problem) {
    key.state = state;
    key.problem = std::move(problem);
  };
  const Path key_path = folder.path() / (key.id + ".key");
  const Path public_path = folder.path() / (key.id + ".pub");
  if (!folder.has(key.id + ".key")) {
    report(KeyState::taken_away, shown(key_path) + " was taken away: only its .pub file" +
                                     (batch.shares().empty() ? "" : " or a share") + " is left");
    return;
  }
  std::error_code unknown;
  if (!is_regular_file(key_path, unknown)) {
    report(KeyState::damaged, shown(key_path) + " is not a file");
    return;
  }
  // Lacking permission says nothing about the key.
  if (access(key_path.c_str(), R_OK) != 0) throw_file_error(errno, "read", key_path);
  try {
    key.record = read_record(key_path);
  } catch (const InputError& error) {
    report(KeyState::damaged, error.what());
    return;
  }
  if (const std::string cause = why_foreign(*key.record, key.id, batch); !cause.empty()) {
    key.record.reset();
    report(KeyState::foreign, shown(key_path) + " is not this batch's: " + cause);
  } else if (std::string problem = wrong_share_file(folder, *key.record); !problem.empty()) {
    report(KeyState::share_wrong, std::move(problem));
  } else if (!folder.has(key.id + ".pub")) {
    report(KeyState::public_key_missing,
           shown(public_path) + " is missing; running " + printable(batch.command()) + " again derives it");
  } else if (!holds_public_key(public_path, *key.record)) {
    report(KeyState::public_key_wrong, shown(public_path) +
                                           " is not the public key in its .key file; if that file is the "
                                           "right one, remove the .pub file and run " +
                                           printable(batch.command()) + " again");
  }
}

}  // namespace

std::string why_foreign(const v1::KeyRecord& record, const std::string& id, const v1::Batch& batch) {
  if (record.id() != id) return "it holds the key of " + in_quotes(record.id());
  if (std::ranges::find(batch.params(), record.params()) == batch.params().end())
    return "it is an " + printable(record.params()) + " key";
  if (!std::ranges::equal(record.recipients(), batch.recipients()))
    return "its recipients are not those in batch.json";
  const auto recipients_of = [](const v1::Share& share) {
    return joined({share.recipients().begin(), share.recipients().end()}, ",");
  };
  if (!std::ranges::equal(record.shares(), batch.shares(), {}, recipients_of))
    return "its shares are not those in batch.json";
  return "";
}

bool holds_public_key(const Path& path, const v1::KeyRecord& record) {
  const std::string expected = public_key_pem(record);
  try {
    std::error_code unknown;
    if (!is_regular_file(path, unknown)) return false;
    const Bytes saved = read_file(path, limits::key_file_bytes);
    return as_text(saved) == expected || as_text(KeyFile(saved).bytes()) == expected;
  } catch (const InputError&) {
    return false;
  }
}

std::string name_of(KeyState state) {
  constexpr std::array names = {
      "good",       "missing", "taken_away", "damaged", "foreign", "public_key_missing", "public_key_wrong",
      "share_wrong"};
  return names.at(static_cast<std::size_t>(state));
}

void survey(const Folder& folder, const BatchDescription& description,
            const std::function<void(const SurveyedKey&)>& visit) {
  constexpr std::size_t suffix_size = 4;
  std::vector<bool> has_a_file(description.ids.size());
  std::vector<std::string> strangers;
  folder.for_each_name([&](std::string_view name) {
    if (name.starts_with('.') || !(name.ends_with(".key") || name.ends_with(".pub"))) return;
    const std::string_view id = name.substr(0, name.size() - suffix_size);
    if (const auto index = description.ids.find(id)) {
      has_a_file[*index] = true;
    } else if (name.ends_with(".key")) {
      strangers.emplace_back(id);
    }
  });

  // A share that outlives its key also keeps the id from getting a second one.
  for (int share = 0; share < description.batch.shares_size(); ++share) {
    if (!folder.has(share_folder_name(share))) continue;
    Folder::open(folder.path() / share_folder_name(share)).for_each_name([&](std::string_view name) {
      if (!name.ends_with(".key") && !name.ends_with(".pub")) return;
      if (const auto index = description.ids.find(name.substr(0, name.size() - suffix_size)))
        has_a_file[*index] = true;
    });
  }

  for (std::uint32_t index = 0; index < description.ids.size(); ++index) {
    SurveyedKey key{description.ids.at(index), index, has_a_file[index] ? KeyState::good : KeyState::missing};
    if (has_a_file[index]) {
      examine(folder, description.batch, key);
    } else {
      key.problem = "'" + key.id + "' has not been made";
    }
    visit(key);
  }
  std::ranges::sort(strangers);
  for (const std::string& id : strangers) {
    const std::string problem =
        shown(folder.path() / (id + ".key")) + " is not this batch's: the batch has no such id";
    visit({id, std::nullopt, KeyState::foreign, problem});
  }
}

}  // namespace hashgrove
