#include "host/engine/tiled_build.hpp"

#include <array>
#include <bit>
#include <mutex>
#include <utility>

#include "hashgrove/errors.hpp"
#include "host/base/stopping.hpp"
#include "host/engine/launch_threads.hpp"

namespace hashgrove {
namespace {

class TiledBuild {
 public:
  TiledBuild(Backend& first, Backend* second, const Subtrees& subtrees, const SubtreeSink& take,
             const Observer& observer)
      : first_(first), second_(second), subtrees_(subtrees), take_(take), observer_(observer) {
    // Low enough for tiles to fill a launch closely, and tall enough for their jobs to take little memory.
    constexpr unsigned tallest_tile = 14;
    const std::uint64_t work =
        std::min(first.launch_work(), (second != nullptr ? *second : first).launch_work());
    const auto leaves = static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(work / leaf_work(subtrees.kind), 1, TreeRequest::max_nodes_in_a_row));
    tile_height_ =
        subtrees.path_leaves.empty()
            ? std::min({subtrees.height, tallest_tile, static_cast<unsigned>(std::bit_width(leaves) - 1)})
            : subtrees.height;
    row_level_ = std::min(subtrees.lowest_level, tile_height_);
    tiles_ = subtrees.count << tile_bits();
    tiles_per_launch_ = std::max(leaves >> tile_height_, 1U);
  }

  void run() {
    for (unsigned build = 0; tile_bits() > 0 && build < (second_ != nullptr ? 2U : 1U); ++build)
      rows_.at(build).resize(tiles_ * tile_row_bytes());
    if (tiles_ <= tiles_per_launch_) {
      launch(0);
    } else {
      run_launches(first_, [this] { return next_launch(); });
    }
    for (std::uint32_t number = 0; tile_bits() > 0 && number < subtrees_.count; ++number) join_tiles(number);
    wipe_stack();
  }

 private:
  [[nodiscard]] unsigned tile_bits() const { return subtrees_.height - tile_height_; }
  [[nodiscard]] std::size_t tile_row_bytes() const {
    return std::size_t{subtrees_.kind.node_bytes} << (tile_height_ - row_level_);
  }

  std::optional<LaunchTask> next_launch() {
    end_if_stopped(observer_.should_stop);
    const std::scoped_lock lock(mutex_);
    if (next_tile_ >= tiles_) return std::nullopt;
    const std::uint32_t start = std::exchange(next_tile_, next_tile_ + tiles_per_launch_);
    const auto report = [this, start] {
      const std::scoped_lock one_at_a_time(mutex_);
      tiles_done_ += std::min(tiles_per_launch_, tiles_ - start);
      if (observer_.progress) observer_.progress(std::uint64_t{tiles_done_} << tile_height_);
    };
    return LaunchTask{.compute = [this, start] { launch(start); }, .check = report, .deliver = [] {}};
  }

  void launch(std::uint32_t start) {
    const std::uint32_t count = std::min(tiles_per_launch_, tiles_ - start);
    std::vector<LeafRef> paths;
    for (std::uint32_t job = 0; job < count && !subtrees_.path_leaves.empty(); ++job)
      paths.push_back({job, subtrees_.path_leaves[start + job]});
    const TreeNodes nodes = agreed([&](Backend& backend, const TreeNodes* repeats, unsigned build) {
      SecretVector<TreeJob> jobs(count);
      for (std::uint32_t tile = start; TreeJob& job : jobs) {
        subtrees_.fill(tile >> tile_bits(), job);
        job.first_leaf += (tile++ % (1U << tile_bits())) << tile_height_;
      }
      TreeNodes built = backend.trees({.kind = subtrees_.kind,
                                       .height = tile_height_,
                                       .jobs = jobs,
                                       .lowest_level = row_level_,
                                       .paths = paths,
                                       .repeats = repeats});
      for (std::uint32_t job = 0; tile_bits() > 0 && job < count; ++job)
        std::ranges::copy(built.row(job, row_level_), &rows_.at(build)[(start + job) * tile_row_bytes()]);
      return built;
    });
    for (std::uint32_t job = 0; tile_bits() == 0 && job < count; ++job) take_(start + job, nodes, job);
  }

  void join_tiles(std::uint32_t number) {
    const std::size_t size = tile_row_bytes() << tile_bits();
    const TreeNodes nodes = agreed([&](Backend& backend, const TreeNodes* repeats, unsigned build) {
      SecretVector<TreeJob> job(1);
      subtrees_.fill(number, job[0]);
      return backend.reduce({.kind = subtrees_.kind,
                             .height = subtrees_.height,
                             .jobs = job,
                             .lowest_level = subtrees_.lowest_level,
                             .repeats = repeats},
                            row_level_, ByteView(rows_.at(build)).subspan(number * size, size));
    });
    take_(number, nodes, 0);
  }

  template <class Build>
  [[nodiscard]] TreeNodes agreed(const Build& build) const {
    TreeNodes nodes = build(first_, nullptr, 0);
    const bool on_first = second_ == &first_;
    if (second_ == nullptr || build(*second_, on_first ? &nodes : nullptr, 1) == nodes) return nodes;
    throw MismatchError((on_first ? "two builds on " + first_.name()
                                  : "back ends " + first_.name() + " and " + second_->name()) +
                            " disagree about a tree, so nothing was signed",
                        Code::backend_fault);
  }

  Backend& first_;
  Backend* second_;
  const Subtrees& subtrees_;
  const SubtreeSink& take_;
  const Observer& observer_;
  unsigned tile_height_;
  unsigned row_level_;  // that the tiles hand in
  std::uint32_t tiles_;
  std::uint32_t tiles_per_launch_;
  std::array<Bytes, 2> rows_;  // one for each build, so that a bit that flips while they wait shows too

  std::mutex mutex_;  // guards the two below
  std::uint32_t next_tile_ = 0;
  std::uint32_t tiles_done_ = 0;
};

}  // namespace

void build_in_tiles(Backend& first, Backend* second, const Subtrees& subtrees, const SubtreeSink& take,
                    const Observer& observer) {
  TiledBuild(first, second, subtrees, take, observer).run();
}

}  // namespace hashgrove
