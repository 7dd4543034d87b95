// Copying records out of parts, into files of their own. Nothing is decrypted.
#pragma once

#include <string>
#include <vector>

#include "host/batch/part_store.hpp"
#include "host/batch/survey.hpp"

namespace hashgrove {

struct UnpackOrder {
  Path from;                     // a batch folder, or one part's file
  std::vector<std::string> ids;  // by default all; only their parts are read
  Path to;
};

struct UnpackObserver {
  KeyListener written{};
  /// Hears why a key was not written, or of other damage in what was read.
  SurveyVisitor problem{};
  std::function<void(std::uint64_t done, std::uint64_t of)> progress{};
};

/// A whole batch becomes a batch again, which `unpack` owns, so that `keygen` can never fill its gaps with
/// second keys. No file is replaced: `earlier` counts the keys that were there already, and one that differs
/// is a problem. An id that the source was never to have is an InputError, before anything is written.
Stored unpack(const UnpackOrder& order, const UnpackObserver& observer = {});

}  // namespace hashgrove
