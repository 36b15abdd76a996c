#include "model/learning/rollback.h"

#include <utility>

#include "io/base/status_macros.h"
#include "model/learning/forgetting.h"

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
      shift_(model.shift),
      counts_(model.counts),
      paired_fields_(model.factors.fields),
      factor_shape_(model.factors.shape),
      forgetting_clock_(model.forgetting_clock),
      history_(model.history) {
  if (history_) history_journal_.emplace(*history_);
  for (const FactorBlock& block : model.factors.blocks)
    blocks_.push_back({block.fields});
  // Thawing changes the slot of a feature that the rows lack.
  for (const uint64_t hash : counts_.references())
    references_.push_back(model.slots()[SlotOfHash(hash, model)]);
}

absl::Status Rollback::Save(const SlotRows& features,
                            std::span<const Timestamp> times, RowRange range) {
  // Forgetting changes every slot.
  ForgettingClock clock = model_.forgetting_clock;
  if (range.size() >= RowsBeforeForgetting(model_) ||
      FollowTimes(model_.settings, times, range, clock).is_due)
    return SaveAll();
  for (size_t i = features.offsets[range.begin];
       i < features.offsets[range.end]; ++i)
    FTRL_RETURN_IF_ERROR(slots_.Save(model_.table, features.slots[i]));
  for (size_t k = 0; k < blocks_.size(); ++k) {
    const FactorBlock& block = model_.factors.blocks[k];
    for (size_t r = range.begin; r < range.end; ++r) {
      for (const FactorFeature& feature : features.factors[r]) {
        FTRL_RETURN_IF_ERROR(
            blocks_[k].vectors.Save(block.vector_table, feature.slot));
        FTRL_RETURN_IF_ERROR(
            blocks_[k].squares.Save(block.square_table, feature.slot));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Rollback::SaveAll() {
  for (size_t k = 0; k < blocks_.size(); ++k) {
    const FactorBlock& block = model_.factors.blocks[k];
    FTRL_RETURN_IF_ERROR(blocks_[k].vectors.SaveAll(block.vector_table));
    FTRL_RETURN_IF_ERROR(blocks_[k].squares.SaveAll(block.square_table));
  }
  return slots_.SaveAll(model_.table);
}

void Rollback::Restore() {
  slots_.Restore(model_.table);
  std::vector<FactorBlock>& blocks = model_.factors.blocks;
  while (blocks.size() > blocks_.size()) blocks.pop_back();
  for (size_t k = 0; k < blocks.size(); ++k) {
    blocks_[k].vectors.Restore(blocks[k].vector_table);
    blocks_[k].squares.Restore(blocks[k].square_table);
    blocks[k].fields = std::move(blocks_[k].fields);
  }
  model_.factors.shape = factor_shape_;
  model_.factors.fields.swap(paired_fields_);
  model_.settings.Swap(&settings_);
  model_.schema.Swap(&schema_);
  model_.minutes.Swap(&minutes_);
  model_.counts.Swap(&counts_);
  for (int i = 0; i < model_.counts.references_size(); ++i)
    model_.slots()[SlotOfHash(model_.counts.references(i), model_)] =
        references_[i];
  model_.forgetting_clock.Swap(&forgetting_clock_);
  model_.history = history_;
  if (history_journal_) history_journal_->Restore();
  model_.shift = shift_;
  model_.bias = bias_;
  model_.rows_learned = rows_learned_;
  model_.squared_gradients = squared_gradients_;
  model_.penalty_clock = penalty_clock_;
  model_.pending.clear();
}

}  // namespace ftrl
