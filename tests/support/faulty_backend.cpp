#include "tests/support/faulty_backend.hpp"

#include <algorithm>

namespace hashgrove::testing {

Bytes FaultyBackend::leaves_of(const TreeRequest& request, unsigned call) {
  const TreeNodes right =
      inner_->trees({.kind = request.kind, .height = request.height, .jobs = request.jobs});
  Bytes leaves;
  for (std::uint32_t job = 0; job < request.jobs.size(); ++job) {
    for (std::uint32_t leaf = 0; leaf < 1U << request.height; ++leaf) {
      const ByteView node = right.node(job, 0, leaf);
      leaves.insert(leaves.end(), node.begin(), node.end());
      const TreeJob& of = request.jobs[job];
      if (fault_.wrong_leaf && fault_.wrong_leaf(call, of, of.first_leaf + leaf)) leaves.back() ^= 1;
    }
  }
  return leaves;
}

void FaultyBackend::compute(const TreeRequest& request, unsigned level, ByteView row, TreeNodes& result) {
  const unsigned call = calls_++;
  const Bytes bottom = row.empty() ? leaves_of(request, call) : Bytes(row.begin(), row.end());
  TreeNodes all = inner_->reduce(
      {.kind = request.kind, .height = request.height, .jobs = request.jobs, .lowest_level = level}, level,
      bottom);

  std::ranges::copy(all.row_bytes().first(result.row_bytes().size()), result.row_bytes().begin());
  const std::size_t node_bytes = request.kind.node_bytes;
  auto out = result.path_bytes().begin();
  for (const std::uint32_t position : request.path_positions()) {
    out = std::ranges::copy(all.row_bytes().subspan(position * node_bytes, node_bytes), out).out;
  }
  if (fault_.tamper) fault_.tamper(call, !row.empty(), result);
}

}  // namespace hashgrove::testing
