#include "model/learning/rollback.h"

#include <cstring>

#include "io/base/status_macros.h"
#include "model/learning/forgetting.h"
#include "model/rules/rule_table.h"
#include "model/table/slot_rows.h"

namespace ftrl {

Rollback::Rollback(Model& model)
    : model_(model),
      settings_(model.settings),
      schema_(model.schema),
      bias_(model.bias),
      rows_learned_(model.rows_learned),
      squared_gradients_(model.squared_gradients),
      penalty_clock_(model.penalty_clock),
      minutes_(model.minutes),
      paired_fields_(model.factors.fields),
      vectors_(model.factors.blocks.size()) {
  for (const FactorBlock& block : model.factors.blocks)
    pairs_.push_back(block.pairs);
}

absl::Status Rollback::Save(const SlotRows& features, RowRange range) {
  if (range.size() >= RowsBeforeForgetting(model_)) return SaveAll();
  for (size_t i = features.offsets[range.begin];
       i < features.offsets[range.end]; ++i)
    FTRL_RETURN_IF_ERROR(slots_.Save(model_.table, features.slots[i]));
  for (size_t k = 0; k < vectors_.size(); ++k) {
    for (size_t r = range.begin; r < range.end; ++r) {
      for (const FactorFeature& feature : features.factors[r])
        FTRL_RETURN_IF_ERROR(
            vectors_[k].Save(model_.factors.blocks[k].table, feature.slot));
    }
  }
  return absl::OkStatus();
}

absl::Status Rollback::SaveAll() {
  for (size_t k = 0; k < vectors_.size(); ++k)
    FTRL_RETURN_IF_ERROR(vectors_[k].SaveAll(model_.factors.blocks[k].table));
  return slots_.SaveAll(model_.table);
}

void Rollback::Restore() {
  slots_.Restore(model_.table);
  std::vector<FactorBlock>& blocks = model_.factors.blocks;
  while (blocks.size() > vectors_.size()) blocks.pop_back();
  for (size_t k = 0; k < blocks.size(); ++k) {
    vectors_[k].Restore(blocks[k].table);
    blocks[k].pairs = std::move(pairs_[k]);
  }
  model_.factors.fields.swap(paired_fields_);
  model_.settings.Swap(&settings_);
  model_.schema.Swap(&schema_);
  model_.minutes.Swap(&minutes_);
  model_.bias = bias_;
  model_.rows_learned = rows_learned_;
  model_.squared_gradients = squared_gradients_;
  model_.penalty_clock = penalty_clock_;
  model_.pending.clear();
}

}  // namespace ftrl
