#include "host/base/machine.hpp"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include <pwd.h>
#include <chrono>
#include <format>
#include <functional>
#include "host/base/text.hpp"

namespace hashgrove {
namespace {

/// The folders of the process's group and of those above it, as far as they are mounted. See cgroups(7).
std::vector<std::filesystem::path> groups_for(const std::string& controller,
                                              const std::filesystem::path& process) {
  std::vector<std::filesystem::path> folders;
  const std::vector<Mount> mounts = read_mounts(process / "mountinfo");
  std::ifstream lines(process / "cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && std::ranges::count(split(controllers, ','), controller) == 0) continue;
    for (const Mount& mount : mounts) {
      if (unified ? mount.type != "cgroup2"
                  : mount.type != "cgroup" || std::ranges::count(mount.options, controller) == 0)
        continue;
      const std::filesystem::path within = std::filesystem::path(group).lexically_relative(mount.root);
      if (within.empty() || *within.begin() == "..") continue;
      folders.push_back(mount.point);
      for (const std::filesystem::path& name : within) folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

/// The file's number at that place. "max" and -1 mean that there is no limit, and give 0, as a missing file
/// does.
std::uint64_t limit_in(const std::filesystem::path& file, unsigned place = 0) {
  std::ifstream words(file);
  std::int64_t number = 0;
  for (unsigned read = 0; read <= place; ++read) {
    if (!(words >> number)) return 0;
  }
  return static_cast<std::uint64_t>(std::max<std::int64_t>(number, 0));
}

}  // namespace

CgroupLimits CgroupLimits::read(const std::filesystem::path& process) {
  CgroupLimits limits;
  for (const std::filesystem::path& group : groups_for("cpu", process)) {
    const std::uint64_t quota = limit_in(group / "cpu.max") + limit_in(group / "cpu.cfs_quota_us");
    const std::uint64_t period = limit_in(group / "cpu.max", 1) + limit_in(group / "cpu.cfs_period_us");
    if (quota == 0 || period == 0) continue;
    const auto cpus =
        static_cast<unsigned>(std::min<std::uint64_t>((quota + period - 1) / period, CPU_SETSIZE));
    if (limits.cpus && *limits.cpus <= cpus) continue;
    limits.cpus = cpus;
    limits.cpu_group = group;
  }
  for (const std::filesystem::path& group : groups_for("memory", process)) {
    if (const std::uint64_t bytes =
            limit_in(group / "memory.max") + limit_in(group / "memory.limit_in_bytes"))
      limits.memory_bytes = std::min(limits.memory_bytes.value_or(bytes), bytes);
  }
  return limits;
}

void run_on_every_place() {
  cpu_set_t all{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(cpu, &all);
  }
  if (CPU_COUNT(&all) > 0) sched_setaffinity(0, sizeof all, &all);
}

// proc_pid_mountinfo(5): a lone hyphen ends the optional fields, and the type, source and options follow it.
std::vector<Mount> read_mounts(const std::filesystem::path& table) {
  std::vector<Mount> mounts;
  std::ifstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> fields = split(line, ' ');
    const auto hyphen = std::ranges::find(fields, "-");
    if (hyphen - fields.begin() >= 6 && fields.end() - hyphen >= 4)
      mounts.push_back({fields[2], fields[3], fields[4], hyphen[1], split(hyphen[3], ',')});
  }
  return mounts;
}

std::string labelled_value(const std::filesystem::path& file, std::string_view label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label)) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return "";
}

std::string processor_name(const std::filesystem::path& info) {
  const auto value = std::bind_front(labelled_value, info);
  if (const std::string maker = value("CPU implementer"); !maker.empty())
    return std::format("ARM (implementer {}, part {})", maker, value("CPU part"));
  return std::format("{} (family {})", value("model name"), value("cpu family"));
}

std::string user_at_host() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16'384> texts{};
  getpwuid_r(getuid(), &entry, texts.data(), texts.size(), &found);
  return (found != nullptr ? found->pw_name : std::to_string(getuid())) + "@" + host_name();
}

std::string utc_now() {
  return std::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace hashgrove
