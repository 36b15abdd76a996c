// Compares a model with a baseline model on the same rows, and applies the
// release gates of `eval`: --fail-if-worse and --calibration-range.

#ifndef FTRL_TRAINER_SCORE_BASELINE_H_
#define FTRL_TRAINER_SCORE_BASELINE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "trainer/metrics/paired.h"
#include "trainer/stream/minute_counter.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {

// Scores the rows with the baseline model. It reads the files a second time, in
// step with the caller, because the baseline may have different roles, crosses
// and bits. Not thread-safe.
class Baseline {
 public:
  // Fails if `inputs` cannot be read twice. The observer and stop flag of
  // `environment` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Baseline>> Open(
      const EvalRequest& request, std::vector<InputPath> inputs,
      const Environment& environment);

  const Scorer& scorer() const { return scorer_; }

  // Call it with every item of the main model's stream, including skipped rows.
  // It passes `take` the rows that both models scored, and the baseline's
  // margins, indexed like the item's batch. Fails if the two streams have
  // different rows or labels.
  absl::Status Add(const StreamItem& item,
                   absl::FunctionRef<void(RowRange, const Margin*)> take);
  // Returns the differences from the baseline, except for metrics by group.
  // `quality` must describe the margins that Add passed on.
  absl::StatusOr<Comparison> Finish(const Quality& quality);
  // Returns MinuteCounter::overlap for the baseline. Call it after Finish.
  const std::string& overlap() const { return minutes_->overlap(); }

 private:
  Baseline(const EvalRequest& request, Scorer scorer,
           const Environment& environment);

  // Returns the baseline's next item that is not kIdle.
  absl::StatusOr<StreamItem> Next(size_t max_rows);

  const Metric::Name metric_;
  PairedRows paired_;
  const Scorer scorer_;
  WarningsOnly observer_;
  const StopFlag& stop_;
  std::unique_ptr<RowStream> stream_;
  std::optional<MinuteCounter> minutes_;
  Buffer<Margin> aligned_;
};

// Returns a usage error if the flags of the gates are invalid.
absl::Status CheckGateOptions(const EvalRequest& request);

// If the request has a gate, sets `summary.objections` to the reasons why the
// model fails, if any. Each nonempty message in `overlaps` becomes an
// objection, a warning if there is no gate, or a note under --allow-overlap.
void ApplyGates(const EvalRequest& request,
                const std::vector<std::string>& overlaps, Observer& observer,
                Summary& summary);

}  // namespace ftrl

#endif  // FTRL_TRAINER_SCORE_BASELINE_H_
