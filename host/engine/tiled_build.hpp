// Builds the subtrees that signatures need, of any size and number, in launches of bounded size.
#pragma once

#include "host/engine/pipeline.hpp"

namespace hashgrove {

/// Equally tall subtrees.
struct Subtrees {
  TreeKind kind;
  unsigned height;
  unsigned lowest_level;  // the rows from here up are wanted
  std::uint32_t count;
  /// Writes a subtree's job. Each build calls it anew, so that a fault in one copy of a seed or an address
  /// shows.
  std::function<void(std::uint32_t number, TreeJob& job)> fill;
  /// If not empty, the path of that leaf of each subtree is wanted too. A subtree must then fit one request.
  std::span<const std::uint32_t> path_leaves{};
};

/// Gets subtree `number`, which is that `job` of `nodes`, and has the path of the same number. Several
/// threads may call it at once.
using SubtreeSink = std::function<void(std::uint32_t number, const TreeNodes& nodes, std::uint32_t job)>;

/// Small subtrees share a launch, and a large one is cut into tiles, whose rows are then joined. Launches are
/// spread over the back end's devices. The observer hears of them only if there are several.
///
/// If there is a `second` back end, which may be the first, it builds everything again, and a difference is a
/// MismatchError. A stop that the observer asks for is a MachineError with Code::stopped.
void build_in_tiles(Backend& first, Backend* second, const Subtrees& subtrees, const SubtreeSink& take,
                    const Observer& observer = {});

}  // namespace hashgrove
