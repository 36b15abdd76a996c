#include "model/model.h"

#include <utility>

#include "io/status_macros.h"
#include "model/kernels.h"
#include "model/settings.h"

namespace ftrl {

absl::StatusOr<Model> Model::Create(const LearningSettings& settings) {
  FTRL_RETURN_IF_ERROR(CheckSettings(settings));
  FTRL_ASSIGN_OR_RETURN(SlotTable table,
                        SlotTable::Create(settings.bits(), sizeof(FtrlSlot)));
  return Model{MergeSettings({}, settings), std::move(table)};
}

void ApplyPending(Model& model) {
  uint64_t number = model.rows_learned - model.pending.size();
  ScoredRows scored;
  for (const PendingRow& row : model.pending) {
    scored.Restore(row, number++, {0, model.table.size()});
    UpdateRows(scored, true, {}, model);
  }
  model.pending.clear();
}

}  // namespace ftrl
