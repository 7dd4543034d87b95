#include "kernels/backend.hpp"

#include <stdexcept>
#include <tuple>

#include "kernels/scheme/schemes.hpp"

namespace hashgrove {
namespace {

/// For asking the schemes about themselves. No kernel is compiled for it.
struct Unbuilt : kernels::ScalarTarget<Unbuilt> {};

void require(bool holds, const char* complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

void validate(const TreeRequest& request, unsigned bottom_level, const Backend& backend) {
  leaf_work(request.kind);  // It refuses a kind that no scheme makes.
  require(request.height < 32, "a subtree's height must be below 32");
  require(bottom_level <= request.lowest_level && request.lowest_level <= request.height,
          "the lowest level to hand back lies outside the subtree");
  require(request.jobs.size() <= TreeRequest::max_nodes_in_a_row >> (request.height - bottom_level),
          "too many nodes in one request");
  require(!request.variant || (*request.variant < backend.variants().size() &&
                               backend.offers(*request.variant, request.kind)),
          "the back end has no such variant");
  const std::uint32_t leaves = 1U << request.height;
  for (const TreeJob& job : request.jobs) {
    require(job.first_leaf % leaves == 0, "a subtree must start at a multiple of its leaf count");
    require(job.tree_height < 32 && std::uint64_t{job.first_leaf} + leaves <= 1U << job.tree_height,
            "a subtree must lie within its tree");
  }
  for (const LeafRef& path : request.paths) {
    require(path.job < request.jobs.size() && path.leaf < leaves, "a path lies outside the request");
  }
}

ByteView part(const Bytes& bytes, std::size_t offset, std::size_t size) {
  require(offset + size <= bytes.size(), "that node was not handed back");
  return ByteView(bytes).subspan(offset, size);
}

template <class Question>
unsigned ask_scheme(TreeKind kind, const Question& question) {
  unsigned answer = 0;
  kernels::with_scheme<Unbuilt>(kind, [&](auto scheme) { answer = question(scheme); });
  require(answer > 0, "there is no such kind of tree");
  return answer;
}

}  // namespace

std::uint64_t leaf_work(TreeKind kind) {
  return ask_scheme(kind, [&](auto scheme) { return decltype(scheme)::type::leaf_work(kind); });
}

unsigned chain_count(TreeKind kind) {
  return ask_scheme(kind, [&](auto scheme) { return decltype(scheme)::type::chains(kind); });
}

std::vector<std::uint32_t> TreeRequest::path_positions() const {
  std::vector<std::uint32_t> positions;
  for (const LeafRef& path : paths) {
    positions.push_back(forest().position(path.job, 0, path.leaf));
    for (unsigned level = 0; level < height; ++level) {
      positions.push_back(forest().position(path.job, level, (path.leaf >> level) ^ 1));
    }
  }
  return positions;
}

std::vector<JobGroup> group_by_address(std::span<const TreeJob> jobs, unsigned most) {
  const auto address = [&](std::uint32_t job) {
    return std::tuple(jobs[job].layer, jobs[job].tree, jobs[job].first_leaf);
  };
  std::vector<JobGroup> groups;
  for (std::uint32_t job = 0; job < jobs.size(); ++job) {
    if (groups.empty() || groups.back().count == most || address(job) != address(job - 1))
      groups.push_back({job, 0});
    ++groups.back().count;
  }
  return groups;
}

TreeNodes::TreeNodes(const TreeRequest& request)
    : forest_(request.forest()),
      lowest_level_(request.lowest_level),
      node_bytes_(request.kind.node_bytes),
      rows_(forest_.nodes_down_to(lowest_level_) * node_bytes_),
      paths_(request.paths.size() * (request.height + 1) * node_bytes_) {}

ByteView TreeNodes::row(std::uint32_t job, unsigned level) const {
  require(job < forest_.trees && level >= lowest_level_ && level <= forest_.height,
          "that row was not handed back");
  return part(rows_, forest_.position(job, level, 0) * node_bytes_, node_bytes_ << (forest_.height - level));
}

ByteView TreeNodes::node(std::uint32_t job, unsigned level, std::uint32_t index) const {
  const ByteView nodes = row(job, level);
  require(index < nodes.size() / node_bytes_, "that node lies outside its row");
  return nodes.subspan(index * node_bytes_, node_bytes_);
}

ByteView TreeNodes::path_leaf(std::size_t path) const {
  return part(paths_, path * (forest_.height + 1) * node_bytes_, node_bytes_);
}

ByteView TreeNodes::path_sibling(std::size_t path, unsigned level) const {
  require(level < forest_.height, "a root has no sibling");
  return part(paths_, (path * (forest_.height + 1) + 1 + level) * node_bytes_, node_bytes_);
}

std::vector<std::size_t> Backend::variants_for(TreeKind kind) const {
  std::vector<std::size_t> numbers;
  for (std::size_t variant = 0, count = variants().size(); variant < count; ++variant) {
    if (offers(variant, kind)) numbers.push_back(variant);
  }
  return numbers;
}

TreeNodes Backend::trees(const TreeRequest& request) {
  validate(request, 0, *this);
  TreeNodes result(request);
  if (!request.jobs.empty()) compute(request, 0, {}, result);
  return result;
}

TreeNodes Backend::reduce(const TreeRequest& request, unsigned level, ByteView row) {
  validate(request, level, *this);
  require(request.paths.empty(), "reduce hands back no paths");
  require(row.size() == std::size_t{request.forest().row_size(level)} * request.kind.node_bytes,
          "the row to reduce has the wrong size");
  TreeNodes result(request);
  if (!request.jobs.empty()) compute(request, level, row, result);
  return result;
}

}  // namespace hashgrove
