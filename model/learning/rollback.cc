#include "model/learning/rollback.h"

#include <cstring>

#include "io/base/status_macros.h"
#include "model/rules/rule_table.h"
#include "model/table/slot_rows.h"

namespace ftrl {

Rollback::Rollback(Model& model)
    : model_(model),
      slot_bytes_(SlotBytes(model.settings)),
      settings_(model.settings),
      schema_(model.schema),
      bias_(model.bias),
      rows_learned_(model.rows_learned),
      squared_gradients_(model.squared_gradients),
      penalty_clock_(model.penalty_clock) {}

absl::Status Rollback::Save(const SlotRows& features, RowRange range) {
  if (copy_ || slots_.size() > model_.table.size() / 8) return SaveAll();
  for (size_t i = features.offsets[range.begin];
       i < features.offsets[range.end]; ++i) {
    slots_.Room(1);  // So that neither list can grow without the other.
    states_.Append(
        {model_.table.slots<char>() + features.slots[i] * slot_bytes_,
         slot_bytes_});
    slots_.Add(features.slots[i]);
  }
  return absl::OkStatus();
}

absl::Status Rollback::SaveAll() {
  if (copy_) return absl::OkStatus();
  FTRL_ASSIGN_OR_RETURN(copy_,
                        SlotTable::Create(model_.table.size(), slot_bytes_));
  std::memcpy(copy_->slots<char>(), model_.table.slots<char>(),
              model_.table.size() * slot_bytes_);
  Replay(*copy_);
  return absl::OkStatus();
}

// Backwards, so that a slot's oldest state wins.
void Rollback::Replay(SlotTable& table) {
  for (size_t i = slots_.size(); i-- > 0;) {
    std::memcpy(table.slots<char>() + slots_[i] * slot_bytes_,
                &states_[i * slot_bytes_], slot_bytes_);
  }
  slots_.Clear();
}

void Rollback::Restore() {
  if (copy_) model_.table = *std::move(copy_);
  Replay(model_.table);
  model_.settings.Swap(&settings_);
  model_.schema.Swap(&schema_);
  model_.bias = bias_;
  model_.rows_learned = rows_learned_;
  model_.squared_gradients = squared_gradients_;
  model_.penalty_clock = penalty_clock_;
  model_.pending.clear();
}

}  // namespace ftrl
