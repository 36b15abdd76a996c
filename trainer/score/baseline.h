// Compares a model with a baseline on the same rows, and gates its release.

#ifndef FTRL_TRAINER_SCORE_BASELINE_H_
#define FTRL_TRAINER_SCORE_BASELINE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "trainer/metrics/metrics.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {

// Reads the files a second time, in step with the caller, since the baseline
// may have other roles, crosses and bits.
class Baseline {
 public:
  static absl::StatusOr<std::unique_ptr<Baseline>> Open(
      const EvalRequest& request, std::vector<InputPath> inputs,
      const Environment& environment);

  const Scorer& scorer() const { return scorer_; }

  // Takes each of the model's pieces of rows, skipped ones too. Gives `take`
  // the rows that both have scored, with the baseline's margins at their
  // indices.
  absl::Status Add(const StreamItem& item,
                   absl::FunctionRef<void(RowRange, const Margin*)> take);
  // `quality` is that of the margins that Add has given.
  absl::StatusOr<Comparison> Finish(const Quality& quality);
  // After Finish; see MinuteCounter.
  const std::string& overlap() const { return minutes_->overlap(); }

 private:
  Baseline(const EvalRequest& request, Scorer scorer,
           const Environment& environment);

  absl::StatusOr<StreamItem> Next(size_t max_rows);
  void AddDifference(const Row& row, Margin own, Margin baseline);

  const double negative_weight_;
  const Scorer scorer_;
  WarningsOnly observer_;
  const StopFlag& stop_;
  std::unique_ptr<RowStream> stream_;
  std::optional<MinuteCounter> minutes_;
  Buffer<Margin> aligned_;
  // Over impressions, each of weight c with a difference in loss d.
  double count_ = 0;
  double sum_c_ = 0;
  double sum_cd_ = 0;
  double sum_cc_ = 0;
  double sum_ccd_ = 0;
  double sum_ccdd_ = 0;
};

absl::Status CheckGateOptions(const EvalRequest& request);

// Sets `summary.objections` if the request has a gate. Each of `overlaps` that
// is not empty is one too, or else a warning.
void ApplyGates(const EvalRequest& request,
                const std::vector<std::string>& overlaps, Observer& observer,
                Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_BASELINE_H_
