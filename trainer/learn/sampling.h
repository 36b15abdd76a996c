// Down-sampling of negative rows, and its correction.
//
// Keeping a share R of the negatives multiplies the odds of a click by 1 / R.
// So training adds -ln R to each margin, and the weights stay on the true
// scale. Weighting the negatives by 1 / R instead would miscalibrate, since one
// row can move a weight only so far.

#ifndef FTRL_TRAINER_LEARN_SAMPLING_H_
#define FTRL_TRAINER_LEARN_SAMPLING_H_

#include "io/rows/row_batch.h"
#include "model/margin.h"
#include "model/model.pb.h"
#include "model/table/slot_rows.h"

namespace ftrl {

class Sampling {
 public:
  // `presampled` is the share of negatives that the files kept.
  Sampling(const LearningSettings& settings, double presampled);

  bool drops_rows() const { return rate_ < 1; }
  // How many negatives each one that is kept stands for.
  double negative_weight() const { return negative_weight_; }

  // The rows of `range` as they are to be learned, at their own indices: with
  // shifted base margins, and no weight if they are dropped. They lie in `room`
  // if they differ. `number` counts the model's rows before these, and alone
  // decides which are dropped.
  const Row* Sample(const Row* rows, RowRange range, uint64_t number,
                    Buffer<Row>& room) const;

  // Takes the shift out of margins.
  void Unshift(Margin* margins, RowRange range) const;

 private:
  double rate_;
  double negative_weight_;
  float shift_;
  uint64_t seed_;
};

// Sets `out` to the rows of `range`, from index 0 and sealed, with no features
// in those of no weight. Learning them gives the same model, sooner.
void KeepWeighted(const Row* rows, const SlotRows& features, RowRange range,
                  SlotRows& out);

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_SAMPLING_H_
