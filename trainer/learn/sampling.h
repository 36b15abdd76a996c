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
  // `presampled` is the share of negatives that were kept when the input files
  // were written.
  Sampling(const LearningSettings& settings, double presampled);

  bool drops_rows() const { return rate_ < 1; }
  // Returns how many original negatives each kept one represents.
  double negative_weight() const { return negative_weight_; }
  // Returns what training adds to each margin.
  float shift() const { return shift_; }

  // Returns the rows to train on, indexed like `rows`. Those in `range` have
  // shifted base margins, and weight 0 if they are dropped. The result is
  // `rows` itself if nothing changes, and otherwise points into `room`.
  // `number` is how many rows the model has learned before these; with the
  // seed, it decides which are dropped.
  const Row* Sample(const Row* rows, RowRange range, uint64_t number,
                    Buffer<Row>& room) const;

  // Removes the shift from the margins of sampled rows.
  void Unshift(Margin* margins, RowRange range) const;

 private:
  double rate_;
  double negative_weight_;
  float shift_;
  uint64_t seed_;
};

// Returns the rows with one of `rounds` equal shares of their weight, or of
// their impressions if they are aggregated. The result is indexed like `rows`,
// and points into `room` unless there is only one round.
const Row* ShareOfRows(const Row* rows, RowRange range, uint32_t rounds,
                       Buffer<Row>& room);

// Sets `out` to the features of `range`, renumbered from row 0 and sealed, with
// none for rows of weight 0. Training on them gives the same model faster.
void KeepWeighted(const Row* rows, const SlotRows& features, RowRange range,
                  SlotRows& out);

}  // namespace ftrl

#endif  // FTRL_TRAINER_LEARN_SAMPLING_H_
