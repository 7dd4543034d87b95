#include "server/sqlite/pieces.hpp"

#include <algorithm>

namespace hashgrove::server {

std::uint64_t Pieces::free_keys() const {
  std::uint64_t keys = 0;
  for (const Piece& piece : pieces_) {
    if (piece.until <= Clock::now()) keys += piece.range.end - piece.range.next;
  }
  return keys;
}

std::optional<Lease> Pieces::lease(std::uint64_t keys, std::uint64_t fence, Clock::time_point until) {
  const auto free =
      std::ranges::find_if(pieces_, [](const Piece& piece) { return piece.until <= Clock::now(); });
  if (free == pieces_.end()) return std::nullopt;
  const Lease whole = free->range;
  const Lease front{whole.job, fence, whole.next, whole.next + std::min(keys, whole.end - whole.next)};
  *free = {front, until};
  if (front.end < whole.end) pieces_.insert(free + 1, {{whole.job, 0, front.end, whole.end}});
  return front;
}

std::vector<Pieces::Piece>::iterator Pieces::find(const Lease& lease) {
  return std::ranges::find(pieces_, lease.fence, [](const Piece& piece) { return piece.range.fence; });
}

bool Pieces::renew(const Lease& lease, Clock::time_point until) {
  const auto piece = find(lease);
  if (piece != pieces_.end()) piece->until = until;
  return piece != pieces_.end();
}

bool Pieces::advance(const Lease& lease, std::uint64_t keys, std::uint64_t leaves) {
  const auto piece = find(lease);
  if (piece == pieces_.end() || piece->range.next != lease.next || lease.next + keys > piece->range.end)
    return false;
  piece->leaves = leaves;
  if ((piece->range.next += keys) == piece->range.end) pieces_.erase(piece);
  return true;
}

void Pieces::release(const Lease& lease) {
  if (const auto piece = find(lease); piece != pieces_.end())
    *piece = {{lease.job, 0, piece->range.next, piece->range.end}};
}

void Pieces::sum_up(Job& job) const {
  const unsigned height = job.plan.set->tree_height();
  job.made = pieces_.empty() ? job.plan.count : pieces_.front().range.next;
  job.leaves = job.plan.count << height;
  for (const Piece& piece : pieces_)
    job.leaves -= ((piece.range.end - piece.range.next) << height) - piece.leaves;
}

}  // namespace hashgrove::server
