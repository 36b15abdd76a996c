// Implements WeightsOfTable, which is declared in weights.h.

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "io/base/bytes.h"
#include "model/learning/kernels.h"
#include "model/rules/rule_table.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

class TableWeights final : public Weights {
 public:
  TableWeights(std::shared_ptr<const Model> model, Team* team)
      : model_(std::move(model)),
        team_(team),
        is_split_(TableShare::Of(team).count > 1),
        shift_(64 - model_->settings.bits()),
        slot_bytes_(SlotBytes(model_->settings)) {}

  uint32_t bits() const override { return 64 - shift_; }
  float Of(uint64_t hash) const override {
    return SlotWeight(*model_, hash >> shift_);
  }
  void Prefetch(uint64_t hash) const override {
    __builtin_prefetch(model_->table.slots<char>() +
                       (hash >> shift_) * slot_bytes_);
  }

  void SumTerms(const SlotRows& features, Buffer<float>& scratch,
                TakeSums take) const override {
    const auto sum = [&](RowRange range, MarginSum* sums) {
      SumRows(*model_, model_->rows_learned, features, range, Prefetched::kNone,
              sums, scratch);
      if (is_split_) SumEachOver(team_, {sums, range.size()});
      take(range, sums);
    };
    if (is_split_) {
      // Each sum synchronizes the processes, so all rows are summed at once.
      std::vector<MarginSum> sums(features.rows());
      return sum({0, sums.size()}, sums.data());
    }
    std::array<MarginSum, 32> sums;
    for (size_t begin = 0; begin < features.rows(); begin += sums.size())
      sum({begin, std::min(begin + sums.size(), features.rows())}, sums.data());
  }

  void ForEach(absl::FunctionRef<void(WeightAt)> take) const override {
    const char* const slots = model_->table.slots<char>();
    for (uint64_t slot = 0; slot < model_->table.size(); ++slot) {
      if (LoadBytes<uint64_t>(slots + slot * slot_bytes_) != 0)
        take({slot, SlotWeight(*model_, slot)});
    }
  }

 private:
  const std::shared_ptr<const Model> model_;
  Team* team_;
  const bool is_split_;
  const uint32_t shift_;
  const size_t slot_bytes_;
};

}  // namespace

std::shared_ptr<const Weights> WeightsOfTable(
    std::shared_ptr<const Model> model, Team* team) {
  return std::make_shared<TableWeights>(std::move(model), team);
}

}  // namespace ftrl
