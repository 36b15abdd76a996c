#include "model/table/table_journal.h"

#include <cstring>
#include <utility>

#include "io/base/status_macros.h"

namespace ftrl {

absl::Status TableJournal::Save(const SlotTable& table, uint32_t slot) {
  if (copy_ || slots_.size() > table.size() / 8) return SaveAll(table);
  slots_.Room(1);  // Reserve first, so that both lists grow or neither does.
  states_.Append(
      {table.slots<char>() + slot * table.slot_bytes(), table.slot_bytes()});
  slots_.Add(slot);
  return absl::OkStatus();
}

absl::Status TableJournal::SaveAll(const SlotTable& table) {
  if (copy_) return absl::OkStatus();
  FTRL_ASSIGN_OR_RETURN(copy_,
                        SlotTable::Create(table.size(), table.slot_bytes()));
  std::memcpy(copy_->slots<char>(), table.slots<char>(), table.bytes());
  Replay(*copy_);
  return absl::OkStatus();
}

// Goes through the log backwards, so that a slot's oldest state wins.
void TableJournal::Replay(SlotTable& table) {
  for (size_t i = slots_.size(); i-- > 0;) {
    const size_t bytes = table.slot_bytes();
    std::memcpy(table.slots<char>() + slots_[i] * bytes, &states_[i * bytes],
                bytes);
  }
  slots_.Clear();
}

void TableJournal::Restore(SlotTable& table) {
  if (copy_) table = *std::move(copy_);
  Replay(table);
}

}  // namespace ftrl
