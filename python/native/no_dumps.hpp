// A process that holds seeds must leave no core dump, and the rest of a Python program may want one.
#pragma once

#include <sys/prctl.h>

#include <mutex>

namespace hashgrove::python {

/// The process is not dumpable while there is one of these. Afterwards it is as it was.
class NoDumps {
 public:
  NoDumps() {
    const std::scoped_lock lock(mutex_);
    if (count_++ > 0) return;
    was_dumpable_ = prctl(PR_GET_DUMPABLE) == 1;
    prctl(PR_SET_DUMPABLE, 0);
  }
  NoDumps(const NoDumps&) = delete;
  NoDumps& operator=(const NoDumps&) = delete;
  ~NoDumps() {
    const std::scoped_lock lock(mutex_);
    if (--count_ == 0 && was_dumpable_) prctl(PR_SET_DUMPABLE, 1);
  }

 private:
  static inline std::mutex mutex_;
  static inline unsigned count_ = 0;
  static inline bool was_dumpable_ = false;
};

}  // namespace hashgrove::python
