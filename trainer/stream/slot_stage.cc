#include "trainer/stream/slot_stage.h"

#include <algorithm>

#include "io/base/status_macros.h"

namespace ftrl {

SlotStage::SlotStage(const SharedSchema& schema, const FieldTable& fields,
                     const SlotOptions& options)
    : options_(options),
      finder_(options.bits),
      router_(options.bits, options.ranks) {
  if (!schema->crosses().empty()) crosser_.emplace(schema, fields);
  if (options.factors.registry) factor_finder_.emplace(options.factors, fields);
}

void SlotStage::Start(BatchSlots& out) const {
  out.whole.Clear();
  out.routed.resize(options_.ranks);
  for (SlotRows& part : out.routed) part.Clear();
}

absl::Status SlotStage::Add(FeatureRows& slice, RowBatch& rows,
                            BatchSlots& out) {
  constexpr size_t kMaxSliceRows = 64;
  if (factor_finder_)
    FTRL_RETURN_IF_ERROR(factor_finder_->Add(slice, out.whole.factors));
  if (crosser_) FTRL_RETURN_IF_ERROR(crosser_->Cross(slice, rows, crossed_));
  FeatureRows& features = crosser_ ? crossed_ : slice;
  if (options_.renumber) options_.renumber(features);
  out.routed.empty() ? finder_.Add(features, rows, out.whole)
                     : router_.Add(features, rows, out.routed);
  slice_rows_ = std::clamp<size_t>(
      kSliceFeatures * features.rows() / (features.hashes.size() + 1) + 1, 1,
      kMaxSliceRows);
  return absl::OkStatus();
}

}  // namespace ftrl
