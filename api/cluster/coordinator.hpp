// What rank 0 does beside making keys: it claims the folder, deals out parts, and speaks for all ranks.
#pragma once

#include <set>

#include "api/batch_report.hpp"
#include "api/cluster/messages.hpp"
#include "api/wanted_keys.hpp"

namespace hashgrove::api {

/// The caller asked to stop while the folder was being read.
struct StoppedEarly : std::exception {};

class Coordinator {
 public:
  /// The options and the events must outlive it.
  Coordinator(const Path& out, WantedKeys wanted, const BatchOptions& options, unsigned ranks,
              const Events& events);

  /// If nothing is left to make, that ends the run.
  Setup setup();

  /// The replies that are now due, by rank: none, the sender's, or everybody's.
  std::vector<std::pair<unsigned, Reply>> take(unsigned rank, const RankReport& report);
  /// Once all ranks have ended. It throws the error that ended the run, if one did.
  BatchResult finish();

 private:
  std::vector<Bytes> sign_all(const std::vector<std::string>& contents);
  void pass_on(unsigned rank, const RankReport& report);
  void note_failure(unsigned rank, const RankReport& report);
  std::vector<std::pair<unsigned, Reply>> end_round();

  const BatchOptions& options_;
  const Events& events_;
  Folder folder_;
  BatchReport report_;
  RecipientFiles recipient_files_;
  BatchRun batch_;
  std::optional<StagedFile> probe_;
  std::vector<RankState> states_;
  unsigned at_work_;
  bool stopping_ = false;
  bool work_was_lost_ = false;  // in this round
  std::optional<Error> fatal_;
  std::set<std::string> failures_;
};

}  // namespace hashgrove::api
