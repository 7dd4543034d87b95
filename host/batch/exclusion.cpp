#include "host/batch/exclusion.hpp"

#include "kernels/errors.hpp"

namespace hashgrove {

std::optional<Roster> without(Roster roster, const IdList& earlier) {
  RosterBuilder kept;
  TextList both;
  for (std::uint32_t index = 0; index < earlier.size(); ++index) both.add(earlier.at(index));
  for (std::uint32_t index = 0; index < roster.ids.size(); ++index) {
    const std::string id = roster.ids.at(index);
    if (earlier.find(id)) continue;
    kept.add(id, roster.set_of(index), roster.own_recipient(index));
    both.add(id);
  }
  for (const IdClash& clash : clashing_ids(both)) {
    if (clash.later >= earlier.size())
      throw InputError(describe_clash(both.at(clash.earlier), both.at(clash.later)) +
                       "; the first is the earlier batch's");
  }
  if (kept.ids().size() == 0) return std::nullopt;
  return kept.ids().size() == roster.ids.size() ? std::move(roster) : kept.build();
}

}  // namespace hashgrove
