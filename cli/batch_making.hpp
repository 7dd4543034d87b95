// What keygen and submit do alike.
#pragma once

#include <string>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "host/batch/batch_run.hpp"

namespace hashgrove::cli {

IdList ids_of(const BatchOptions& options);

/// The user's default identity, which is made if there is none and `out` holds no batch.
Recipients default_recipient(const Folder& out, Console& console);

/// What earlier runs left in the folder that the user should hear of.
class Findings {
 public:
  Findings(CheckLevel level, Console& console) : level_(name_of(level)), console_(console) {}

  void add(const SurveyedKey& key);
  [[nodiscard]] bool batch_is_sound() const { return taken_away_ + others_ == 0; }
  void print() const;

 private:
  std::string level_;
  Console& console_;
  std::uint64_t taken_away_ = 0;
  std::uint64_t others_ = 0;
  std::uint64_t checked_less_ = 0;
};

/// Returns whether the batch is complete and sound.
bool show_summary(const ParameterSet& set, const BatchTally& tally, const Findings& findings, double seconds,
                  const std::string& out, Console& console);

void show_next_commands(const BatchOptions& options, const ParameterSet& set, const std::string& first_id,
                        bool shared, bool all_new, Console& console);

}  // namespace hashgrove::cli
