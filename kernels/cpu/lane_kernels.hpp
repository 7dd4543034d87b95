// What each instruction set's translation unit offers.
#pragma once

#include "kernels/tree_job.hpp"

namespace hashgrove::kernels {

/// Nearly all the work is in the leaves, so they may have more lanes than the rest.
struct LeafKernels {
  unsigned lanes;
  void (*make)(TreeKind kind, const NodeTask* tasks);
  /// The same with less work, for leaves of different keys at one address. Null if the scheme cannot share
  /// any. If `mirrored`, the shared work moves to other lanes too (see TreeRequest::repeats).
  void (*make_abreast)(const NodeTask* tasks, bool mirrored);
};

/// A scheme's functions (see scheme/schemes.hpp), compiled for one instruction set.
struct LaneKernels {
  static constexpr unsigned max_lanes = 32;

  LeafKernels leaves;
  unsigned lanes;
  void (*parent)(const NodeTask* tasks, unsigned level);
  void (*advance)(TreeKind kind, const NodeTask* tasks);
  unsigned fold_rounds;
  unsigned (*fold_width)(unsigned rounds);
  void (*fold)(TreeKind kind, const NodeTask* tasks, unsigned round);
};

using KernelTable = LaneKernels (*)(TreeKind kind);

LaneKernels portable_kernels(TreeKind kind);

/// It has no leaves and no chains.
LaneKernels one_lane_kernels(TreeKind kind);

}  // namespace hashgrove::kernels
