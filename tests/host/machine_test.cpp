#include "host/base/machine.hpp"

#include <format>

#include "tests/support/system.hpp"

namespace hashgrove::testing {
namespace {

// As Docker mounts version 1 without a namespace: the container's group is the root of each mount.
TEST(ControlGroups, OfVersionOneAreFoundBelowTheRootOfTheirMount) {
  const Scratch scratch;
  for (const char* folder : {"cpu/inner", "memory/inner"}) create_directories(scratch / folder);
  write_text(scratch / "cgroup",
             "5:cpuset:/other\n4:cpu,cpuacct:/docker/a/inner\n3:memory:/docker/a/inner\n0::/\n");
  write_text(scratch / "mountinfo",
             std::format("1 0 0:30 /docker/a {0}/cpu rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n"
                         "2 0 0:31 /docker/a {0}/memory rw - cgroup cgroup rw,memory\n",
                         scratch.path().native()));
  write_text(scratch / "cpu/inner/cpu.cfs_quota_us", "-1\n");
  write_text(scratch / "cpu/inner/cpu.cfs_period_us", "100000\n");
  const CgroupLimits unlimited = CgroupLimits::read(scratch.path());
  EXPECT_FALSE(unlimited.cpus || unlimited.memory_bytes);

  write_text(scratch / "cpu/cpu.cfs_quota_us", "250000\n");
  write_text(scratch / "cpu/cpu.cfs_period_us", "100000\n");
  write_text(scratch / "memory/memory.limit_in_bytes", "9223372036854771712\n");
  write_text(scratch / "memory/inner/memory.limit_in_bytes", "4096\n");
  const CgroupLimits limits = CgroupLimits::read(scratch.path());
  EXPECT_EQ(limits.cpus, 3U);
  EXPECT_EQ(limits.memory_bytes, 4096U);
}

TEST(Processor, HasANameOnEitherArchitecture) {
  const Scratch scratch;
  write_text(scratch / "x86", "processor\t: 0\ncpu family\t: 26\nmodel\t\t: 2\nmodel name\t: AMD EPYC\n");
  write_text(scratch / "arm",
             "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd4f\n");
  EXPECT_EQ(processor_name(scratch / "x86"), "AMD EPYC (family 26)");
  EXPECT_EQ(processor_name(scratch / "arm"), "ARM (implementer 0x41, part 0xd4f)");
}

}  // namespace
}  // namespace hashgrove::testing
