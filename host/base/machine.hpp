// What this process can learn of the machine that it runs on, and how much of that it may use.
#pragma once

#include "hashgrove/common.hpp"

namespace hashgrove {

/// This machine's. Empty if it has none.
std::string host_name();
/// Who runs this process, as NAME@HOST. A user without a name is a number.
std::string user_at_host();
/// The time now, to the second, as in RFC 3339.
std::string utc_now();

struct Mount {
  std::string device;          // MAJOR:MINOR
  std::filesystem::path root;  // the folder of the file system that is mounted
  std::filesystem::path point;
  std::string type;
  std::vector<std::string> options;
};

/// Empty if the table cannot be read.
std::vector<Mount> read_mounts(const std::filesystem::path& table = "/proc/self/mountinfo");

/// The tightest that the process's control groups, or any above them, set. Versions 1 and 2 both count.
struct CgroupLimits {
  /// `process` has the files `cgroup` and `mountinfo`.
  static CgroupLimits read(const std::filesystem::path& process = "/proc/self");

  std::optional<unsigned> cpus;     // the quota, rounded up
  std::filesystem::path cpu_group;  // the group that sets it, whose processes share it
  std::optional<std::uint64_t> memory_bytes;
};

/// With OMP_PROC_BIND or OMP_PLACES, OpenMP binds a thread to its first place, and threads that it starts
/// inherit that. This lets the calling thread run on all of OpenMP's places. Without binding it does nothing.
void run_on_every_place();

/// What follows the colon in the file's first line that starts with `label`, or nothing.
std::string labelled_value(const std::filesystem::path& file, std::string_view label);

/// An ARM processor has only the numbers of its maker and its model.
std::string processor_name(const std::filesystem::path& info = "/proc/cpuinfo");

}  // namespace hashgrove
