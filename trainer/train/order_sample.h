// A bounded sample of the first pass, which shows whether the order of the rows
// has harmed the model. Rows that are grouped, as by label or by item, leave a
// model that has forgotten the early groups.

#ifndef FTRL_TRAINER_TRAIN_ORDER_SAMPLE_H_
#define FTRL_TRAINER_TRAIN_ORDER_SAMPLE_H_

#include <array>
#include <cstdint>
#include <vector>

#include "io/rows/timestamp.h"
#include "trainer/train/kept_rows.h"

namespace ftrl {

// Rows are chosen by a hash of their numbers, apart for each label, since
// clicks may be rare. The row after each chosen one is kept too. In a team,
// every rank makes each call. Not thread-safe.
class OrderSample {
 public:
  // `kept` holds the rows of `saved`, which is empty unless the run resumes.
  OrderSample(Team* team, const OrderState& saved, KeptRows kept);

  // `times` is indexed like the rows, and may be shorter.
  void Add(const LearnedRows& learned, const Buffer<Timestamp>& times,
           RowRange range);

  void Save(Model& model, OrderState& state) const;

  // Returns whether `model`, which is number `index` among those that learned
  // the rows, is clearly worse on them than its progressive scores were.
  bool IsForgottenBy(Model& model, size_t index, const Sampling& sampling);

  // Drift has the same effect, so these tell the two apart.
  struct Runs {
    bool of_features = false;
    bool of_labels = false;
    // The label hardly ever changes, so no time can be what orders the rows.
    bool is_sorted_by_label = false;
  };
  Runs FindRuns() const;
  bool HasRisingTimes() const;

 private:
  bool IsChosen(uint64_t number, const Row& row) const {
    // Multiples of the golden ratio spread evenly, whatever the period of the
    // rows.
    return (number + 1) * 0x9E3779B97F4A7C15 <= limits_[row.label > 0];
  }
  bool IsChosen(size_t i) const { return IsChosen(numbers_[i], kept_.rows[i]); }
  bool FollowsChosen(size_t i) const {
    return i > 0 && numbers_[i - 1] + 1 == numbers_[i] && IsChosen(i - 1);
  }
  // Halves the share of a label's rows that are chosen.
  void Halve(size_t label);
  // Drops the rows that are no longer needed.
  void Compact();

  Team* const team_;
  KeptRows kept_;
  std::vector<uint64_t> numbers_;
  std::vector<int64_t> times_;
  std::array<uint64_t, 2> limits_ = {~uint64_t{0}, ~uint64_t{0}};
  std::array<size_t, 2> chosen_ = {};
  uint64_t rows_seen_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_ORDER_SAMPLE_H_
