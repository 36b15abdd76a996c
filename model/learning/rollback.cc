#include "model/learning/rollback.h"

#include <cstring>
#include <utility>

#include "io/base/status_macros.h"
#include "model/learning/forgetting.h"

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
      factor_shape_(model.factors.shape) {
  for (const FactorBlock& block : model.factors.blocks)
    blocks_.push_back({block.fields});
  // Thawing changes the slot of a feature that the rows lack.
  for (const uint64_t hash : counts_.references())
    references_.push_back(model.slots()[SlotOfHash(hash, model)]);
}

absl::Status Rollback::Save(const SlotRows& features, RowRange range) {
  // Forgetting changes every slot.
  if (range.size() >= RowsBeforeForgetting(model_)) return SaveAll();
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
  model_.shift = shift_;
  model_.bias = bias_;
  model_.rows_learned = rows_learned_;
  model_.squared_gradients = squared_gradients_;
  model_.penalty_clock = penalty_clock_;
  model_.pending.clear();
}

}  // namespace ftrl
