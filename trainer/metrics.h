// Running metrics of predictions. They depend on the rows and their order, not
// on how the rows are split between calls, and are saved and restored exactly.

#ifndef FTRL_TRAINER_METRICS_H_
#define FTRL_TRAINER_METRICS_H_

#include <array>
#include <optional>
#include <vector>

#include "io/row_batch.h"
#include "model/margin.h"
#include "model/slot_rows.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/run.h"

namespace ftrl {

// `rows` and `margins` share their indices.
void AddLosses(const Row* rows, const Margin* margins, RowRange range,
               LossSums& sums);

// All but the AUC.
Quality QualityOf(const LossSums& sums);

// AUC in bounded memory. Bins start one margin wide, and double in width
// whenever too many are in use, so they are fine wherever the margins lie,
// however narrow their range.
class AucHistogram {
 public:
  AucHistogram() : bins_(kPlaces) {}
  explicit AucHistogram(const MarginHistogram& saved);

  void Add(const Row* rows, const Margin* margins, RowRange range);
  std::optional<double> Auc() const;
  MarginHistogram Save() const;

 private:
  static constexpr size_t kMostBins = size_t{1} << 14;
  static constexpr size_t kPlaces = 2 * kMostBins;
  static constexpr int32_t kFree = INT32_MIN;

  struct Bin {
    int32_t key = kFree;
    std::array<double, 2> weights = {};  // By label.
  };

  Bin& Find(int32_t key);
  void Widen();
  std::vector<Bin> SortedBins() const;

  std::vector<Bin> bins_;  // A hash table with open addressing.
  size_t used_ = 0;
  uint32_t shift_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_H_
