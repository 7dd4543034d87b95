// Runs of the program that share one batch, sealed to a recipient whose identity is not the default.
#pragma once

#include <set>

#include "tests/cli/program.hpp"

namespace hashgrove::testing {

class Workers : public Program {
 protected:
  using Files = std::map<std::string, std::string>;

  Workers() { expect({"identity", "owner"}, 0); }

  /// On one thread of the slowest back end, so that there is time to interrupt it.
  static Words order(unsigned count, const Words& more = {}) {
    return keygen(count, {"--to", "owner.pub", "--threads", "1", "--backend", "portable"}) + more;
  }

  /// Until so many parts, or loose keys, are published, or `child` has ended.
  void await_parts(std::size_t count, const Child& child) const {
    EXPECT_TRUE(eventually([&] {
      std::error_code no_folder_yet;
      std::size_t parts = 0;
      for (const auto& entry : std::filesystem::directory_iterator(scratch / "keys", no_folder_yet))
        parts += entry.path().extension() == ".jsonl" || entry.path().extension() == ".key" ? 1 : 0;
      return parts >= count || child.has_ended();
    }));
  }

  /// Expects one key for each id, which its seed rebuilds, no staged file, and all of `earlier` unchanged.
  /// `reported` are results that runs have printed: none twice, and each a key of the batch.
  void expect_whole(unsigned count, const Files& earlier = {}, Words reported = {}) const {
    const Files files = files_in(scratch / "keys");
    EXPECT_TRUE(std::ranges::includes(files, earlier));
    EXPECT_TRUE(files == published());
    const std::string number = std::to_string(count);
    expect({"check", "keys", "--identity", "owner"}, 0,
           "OK: " + number + " keys, complete and undamaged; " + number + " opened, " + number + " rebuilt");

    std::multiset<std::string> stored;
    for (const auto& [name, text] : files) {
      if (!name.ends_with(".jsonl") && !name.ends_with(".key")) continue;
      for (const nlohmann::json& record : json_lines(text)) stored.insert(record.at("id").get<std::string>());
    }
    EXPECT_EQ(stored.size(), count);
    EXPECT_EQ(std::ranges::adjacent_find(stored), stored.end());

    if (reported.empty()) return;
    std::ranges::sort(reported);
    EXPECT_TRUE(std::ranges::includes(lines_of(run({"list", "keys", "--json"}).out), reported));
  }
};

}  // namespace hashgrove::testing
