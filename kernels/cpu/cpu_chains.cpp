#include "kernels/cpu/cpu_chains.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernels/cpu/instruction_sets.hpp"

namespace hashgrove::kernels {
namespace {

/// Calls `kernel` on the tasks, as many at a time as there are lanes. Lanes past the end repeat the last
/// task.
template <class Kernel>
void run_across_lanes(std::vector<NodeTask>& tasks, unsigned lanes, const Kernel& kernel) {
  tasks.resize((tasks.size() + lanes - 1) / lanes * lanes, NodeTask(tasks.back()));
  for (std::size_t first = 0; first < tasks.size(); first += lanes) kernel(&tasks[first]);
}

/// A group of lanes takes as long as its longest chain, so the chains are sorted by length first.
void advance_chains(const LaneKernels& kernels, TreeKind kind, const std::vector<NodeTask>& chains) {
  std::array<std::uint32_t, 256> places{};
  for (const NodeTask& chain : chains) ++places.at(chain.step_count);
  std::uint32_t longer = 0;
  for (std::size_t length = std::size_t{1} << kind.digit_bits; length-- > 0;)
    longer += std::exchange(places.at(length), longer);
  std::vector<NodeTask> longest_first(chains.size());
  for (const NodeTask& chain : chains) longest_first[places.at(chain.step_count)++] = chain;
  run_across_lanes(longest_first, kernels.lanes,
                   [&](const NodeTask* tasks) { kernels.advance(kind, tasks); });
}

/// Verifying has few chains and fewer nodes, so each stage takes the code that ends soonest.
struct StageKernels {
  LaneKernels chains;
  LaneKernels nodes;
  LaneKernels lone_node;

  [[nodiscard]] const LaneKernels& for_nodes(std::size_t count) const {
    return count == 1 ? lone_node : nodes;
  }
};

StageKernels quickest_kernels(TreeKind kind) {
  const InstructionSet& sha = instruction_sets().front();
  const LaneKernels vectors = kind.hash == HashId::sha256
                                  ? widest_vector_kernels(kind)
                                  : ranked_instruction_sets(kind).front().kernels(kind);
  if (!sha.supported || kind.hash != HashId::sha256) return {vectors, vectors, one_lane_kernels(kind)};
  const LaneKernels streams = sha.kernels(kind);
  const bool nodes_use_sha512 =
      (kind.scheme == SchemeId::slh_dsa || kind.scheme == SchemeId::fors) && kind.node_bytes > 16;
  if (nodes_use_sha512) return {streams, vectors, one_lane_kernels(kind)};
  return {streams, streams, streams};
}

/// The nodes of several openings on their way up, each opening's in turn.
class Ascent {
 public:
  Ascent(const StageKernels& kernels, TreeKind kind, std::span<const Opening> openings)
      : kernels_(kernels), kind_(kind), n_(kind.node_bytes), openings_(openings) {
    for (const Opening& opening : openings)
      nodes_.insert(nodes_.end(), opening.values.begin(), opening.values.end());
  }

  Bytes to_roots() && {
    finish_chains();
    for (unsigned round = 0; round < kernels_.nodes.fold_rounds; ++round) fold(round);
    for (unsigned level = 0; level < openings_[0].path.size() / n_; ++level) climb(level);
    return std::move(nodes_);
  }

 private:
  void finish_chains() {
    const unsigned last_step = (1U << kind_.digit_bits) - 1;
    tasks_.reserve(nodes_.size() / n_);
    for (const Opening& opening : openings_) {
      const auto& [job, leaf, digits] = opening.use;
      for (std::size_t chain = 0; chain < digits.size(); ++chain) {
        std::uint8_t* value = &nodes_[tasks_.size() * n_];
        tasks_.push_back({job, leaf, value, value, static_cast<std::uint16_t>(chain), digits[chain],
                          static_cast<std::uint8_t>(last_step - digits[chain])});
      }
    }
    advance_chains(kernels_.chains, kind_, tasks_);
  }

  void fold(unsigned round) {
    const std::size_t bytes_below = nodes_.size() / openings_.size();
    const unsigned width = kernels_.nodes.fold_width(round + 1);
    std::swap(nodes_, below_);
    nodes_.resize(openings_.size() * width * n_);
    tasks_.clear();
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      const OneTimeUse& use = openings_[i].use;
      for (unsigned slot = 0; slot < width; ++slot) {
        tasks_.push_back({use.job, use.leaf, &below_[i * bytes_below], &nodes_[tasks_.size() * n_],
                          static_cast<std::uint16_t>(slot)});
      }
    }
    const LaneKernels& code = kernels_.for_nodes(tasks_.size());
    run_across_lanes(tasks_, code.lanes, [&](const NodeTask* tasks) { code.fold(kind_, tasks, round); });
  }

  void climb(unsigned level) {
    below_.resize(2 * nodes_.size());
    tasks_.clear();
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      const OneTimeUse& use = openings_[i].use;
      const std::size_t side = use.leaf >> level & 1;
      std::uint8_t* children = &below_[2 * i * n_];
      std::copy_n(&nodes_[i * n_], n_, children + side * n_);
      std::copy_n(&openings_[i].path[level * n_], n_, children + (1 - side) * n_);
      tasks_.push_back({use.job, use.leaf >> (level + 1), children, &nodes_[i * n_]});
    }
    const LaneKernels& code = kernels_.for_nodes(tasks_.size());
    run_across_lanes(tasks_, code.lanes, [&](const NodeTask* tasks) { code.parent(tasks, level + 1); });
  }

  StageKernels kernels_;
  TreeKind kind_;
  std::size_t n_;
  std::span<const Opening> openings_;
  Bytes nodes_;  // a copy, since kernels need their nodes aligned, and a signature's are not
  Bytes below_;
  std::vector<NodeTask> tasks_;
};

class CpuChains final : public ChainBackend {
 public:
  explicit CpuChains(KernelTable only) : only_(only) {}

 private:
  [[nodiscard]] Bytes compute_values(TreeKind kind, std::span<const OneTimeUse> uses) const override {
    Bytes values(uses.size() * uses[0].digits.size() * kind.node_bytes);
    std::vector<NodeTask> chains;
    for (const auto& [job, leaf, digits] : uses) {
      for (std::size_t chain = 0; chain < digits.size(); ++chain) {
        chains.push_back({job, leaf, nullptr, &values[chains.size() * kind.node_bytes],
                          static_cast<std::uint16_t>(chain), 0, digits[chain]});
      }
    }
    advance_chains(kernels_for(kind).chains, kind, chains);
    return values;
  }

  [[nodiscard]] Bytes compute_roots(TreeKind kind, std::span<const Opening> openings) const override {
    return Ascent(kernels_for(kind), kind, openings).to_roots();
  }

  [[nodiscard]] StageKernels kernels_for(TreeKind kind) const {
    if (only_ == nullptr) return quickest_kernels(kind);
    const LaneKernels all = only_(kind);
    return {all, all, all};
  }

  KernelTable only_;
};

}  // namespace

std::unique_ptr<ChainBackend> make_cpu_chains(KernelTable only) { return std::make_unique<CpuChains>(only); }

}  // namespace hashgrove::kernels
