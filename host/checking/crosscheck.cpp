#include "host/checking/crosscheck.hpp"

#include <algorithm>
#include <chrono>

#include "host/util/openssl.hpp"
#include "host/util/text.hpp"

namespace hashgrove {
namespace {

constexpr unsigned tallest_piece = 10;

/// Puts requests to every contestant, and keeps the score.
class Contest {
 public:
  Contest(std::span<Backend* const> backends, TreeKind kind) {
    for (Backend* backend : backends) {
      const std::vector<std::string> variants = backend->variants();
      for (const std::size_t variant : backend->variants_for(kind)) {
        contestants_.push_back({backend, variant});
        rows.push_back({.backend = backend->name(), .variant = variants[variant]});
      }
    }
  }

  /// Returns the first contestant's answer. `keys` tells which key each job belongs to.
  TreeNodes ask(TreeRequest request, std::span<const std::uint64_t> keys,
                const std::function<TreeNodes(Backend&, const TreeRequest&)>& call) {
    const auto answer = [&](std::size_t i) {
      request.variant = contestants_[i].variant;
      const auto start = std::chrono::steady_clock::now();
      TreeNodes nodes = call(*contestants_[i].backend, request);
      rows[i].seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      rows[i].nodes += request.forest().nodes_down_to(request.lowest_level) + request.path_positions().size();
      return nodes;
    };
    TreeNodes expected = answer(0);
    for (std::size_t i = 1; i < contestants_.size(); ++i) {
      if (rows[i].difference) continue;
      if (auto node = first_difference(request, expected, answer(i)))
        rows[i].difference = {keys[node->job], *node};
    }
    return expected;
  }

  std::vector<CrosscheckRow> rows;

 private:
  struct Contestant {
    Backend* backend;
    std::size_t variant;
  };
  std::vector<Contestant> contestants_;
};

}  // namespace

Bytes test_key_seed(ByteView test_seed, const ParameterSet& set, std::uint64_t key) {
  const std::string input = to_hex(test_seed) + " " + set.name + " " + std::to_string(key);
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(check_openssl(EVP_MD_CTX_new(), "deriving a test seed"));
  Bytes seed(set.seed_bytes());
  check_openssl(EVP_DigestInit_ex2(context.get(), EVP_shake256(), nullptr) == 1 &&
                    EVP_DigestUpdate(context.get(), input.data(), input.size()) == 1 &&
                    EVP_DigestFinalXOF(context.get(), seed.data(), seed.size()) == 1,
                "deriving a test seed");
  return seed;
}

CrosscheckResult crosscheck(const ParameterSet& set, std::uint64_t count, ByteView test_seed,
                            std::span<Backend* const> backends,
                            const std::function<void(std::uint64_t)>& progress) {
  if (backends.empty()) throw std::invalid_argument("crosscheck needs a back end");
  const unsigned height = std::min(set.tree_height(), tallest_piece);
  const unsigned row_level = std::min(height, set.default_cache_level());
  const std::uint64_t pieces_per_key = std::uint64_t{1} << (set.tree_height() - height);
  const std::uint64_t pieces = count * pieces_per_key;
  // The hungriest back end is given launches of the size that it gets in keygen.
  const Backend* hungriest = std::ranges::max(backends, {}, &Backend::launch_work);
  const std::uint64_t pieces_per_launch =
      std::clamp<std::uint64_t>(hungriest->launch_work() / (leaf_work(set.kind) << height), 1,
                                TreeRequest::max_nodes_in_a_row >> height);

  Contest contest(backends, set.kind);
  CrosscheckResult result;
  Bytes row;  // of the key whose pieces are coming in
  for (std::uint64_t first = 0; first < pieces; first += pieces_per_launch) {
    std::vector<TreeJob> jobs(std::min(pieces_per_launch, pieces - first));
    std::vector<std::uint64_t> keys;
    std::vector<LeafRef> paths;
    for (std::uint32_t job = 0; job < jobs.size(); ++job) {
      keys.push_back((first + job) / pieces_per_key);
      const Bytes seed = test_key_seed(test_seed, set, keys.back());
      set.prepare_job(seed, static_cast<std::uint32_t>((first + job) % pieces_per_key) << height, jobs[job]);
      paths.push_back({job, (seed[0] * 256U + seed[1] + job) % (1U << height)});
    }
    const TreeNodes nodes =
        contest.ask({.kind = set.kind, .height = height, .jobs = jobs, .paths = paths}, keys,
                    [](Backend& backend, const TreeRequest& request) { return backend.trees(request); });

    for (std::uint32_t job = 0; job < jobs.size(); ++job) {
      const ByteView part = nodes.row(job, row_level);
      row.insert(row.end(), part.begin(), part.end());
      if (row.size() < set.row_bytes(row_level)) continue;

      const Bytes seed = test_key_seed(test_seed, set, keys[job]);
      TreeJob whole{};
      set.prepare_job(seed, 0, whole);
      const TreeNodes top = contest.ask(
          {.kind = set.kind, .height = set.tree_height(), .jobs = {&whole, 1}, .lowest_level = row_level},
          {&keys[job], 1}, [&](Backend& backend, const TreeRequest& request) {
            return backend.reduce(request, row_level, row);
          });
      result.public_keys.push_back(set.public_key(seed, top.root(0)));
      row.clear();
    }
    if (progress) progress((first + jobs.size()) << height);
  }
  result.rows = std::move(contest.rows);
  return result;
}

}  // namespace hashgrove
