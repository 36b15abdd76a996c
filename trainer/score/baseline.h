// Compares a model with a baseline on the same rows, and gates its release.

#ifndef FTRL_TRAINER_SCORE_BASELINE_H_
#define FTRL_TRAINER_SCORE_BASELINE_H_

#include <memory>
#include <string>
#include <vector>

#include "trainer/metrics/metrics.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {

// Reads the files a second time, in step with the caller, since the baseline
// may have other roles, crosses and bits.
class Baseline {
 public:
  static absl::StatusOr<std::unique_ptr<Baseline>> Open(
      const EvalRequest& request, std::vector<InputPath> inputs,
      const Environment& environment);

  // Takes each of the model's pieces of rows, skipped ones too.
  absl::Status Add(const Piece& piece);
  absl::StatusOr<Comparison> Finish();

 private:
  Baseline(const EvalRequest& request, Scorer scorer, Observer& observer);

  absl::StatusOr<Piece> Next(size_t most_rows);
  void AddDifference(const Row& row, Margin own, Margin baseline);

  const double negative_weight_;
  const Scorer scorer_;
  WarningsOnly observer_;
  const StopFlag* stop_ = nullptr;
  std::unique_ptr<RowStream> stream_;
  Meter meter_;
  // Over impressions, each of weight c with a difference in loss d.
  double count_ = 0;
  double sum_c_ = 0;
  double sum_cd_ = 0;
  std::array<double, 3> sum_cc_ = {};  // Of c^2, c^2 d and c^2 d^2.
};

absl::Status CheckGateOptions(const EvalRequest& request);

// Sets `summary.objections` if the request has a gate.
void ApplyGates(const EvalRequest& request, Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_BASELINE_H_
