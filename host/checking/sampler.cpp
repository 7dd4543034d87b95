#include "host/checking/sampler.hpp"

#include <algorithm>

#include "host/reference/tree.hpp"
#include "host/util/openssl.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

std::optional<NodeDifference> check_path(const TreeRequest& request, const TreeNodes& nodes,
                                         std::size_t path) {
  const std::uint32_t job = request.paths[path].job;
  const std::uint32_t leaf = request.paths[path].leaf;
  const std::uint32_t whole_tree_leaf = request.jobs[job].first_leaf + leaf;
  const auto tree = reference::make_tree(request.kind, request.jobs[job]);

  Bytes node = tree->leaf(whole_tree_leaf);
  if (!std::ranges::equal(node, nodes.path_leaf(path))) {
    return NodeDifference{job, 0, whole_tree_leaf, node, to_bytes(nodes.path_leaf(path))};
  }
  for (unsigned level = 0; level <= request.height; ++level) {
    const std::uint32_t index = whole_tree_leaf >> level;
    if (level >= request.lowest_level) {
      const ByteView returned = nodes.node(job, level, leaf >> level);
      if (!std::ranges::equal(node, returned))
        return NodeDifference{job, level, index, node, to_bytes(returned)};
    }
    if (level == request.height) break;
    const ByteView sibling = nodes.path_sibling(path, level);
    node = index % 2 == 0 ? tree->parent(level + 1, index / 2, node, sibling)
                          : tree->parent(level + 1, index / 2, sibling, node);
  }
  return std::nullopt;
}

}  // namespace

std::vector<LeafRef> Sampler::choose(const TreeRequest& request) {
  constexpr std::int64_t most = 64;
  const std::int64_t cost = path_cost_ns_;
  const std::int64_t count = std::clamp<std::int64_t>(budget_ns_ / cost, 1, most);
  budget_ns_ -= count * cost;

  std::vector<LeafRef> leaves(static_cast<std::size_t>(count));
  for (LeafRef& leaf : leaves) {
    leaf = {static_cast<std::uint32_t>(random_below(request.jobs.size())),
            static_cast<std::uint32_t>(random_below(std::uint64_t{1} << request.height))};
  }
  return leaves;
}

std::optional<NodeDifference> Sampler::check(const TreeRequest& request, const TreeNodes& nodes) {
  for (std::size_t path = 0; path < request.paths.size(); ++path) {
    const auto start = std::chrono::steady_clock::now();
    if (auto difference = check_path(request, nodes, path)) return difference;
    path_cost_ns_ =
        std::max<std::int64_t>(std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count(), 1);
  }
  return std::nullopt;
}

}  // namespace hashgrove
