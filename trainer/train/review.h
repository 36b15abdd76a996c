// Finishes a model and judges it once it has learned its rows: recentres it,
// brings its counts up to date, and finds the reasons not to save it.
// docs/defaults.md states the rules.

#ifndef FTRL_TRAINER_TRAIN_REVIEW_H_
#define FTRL_TRAINER_TRAIN_REVIEW_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/reader/block_reader.h"
#include "trainer/profile/fit_monitor.h"
#include "trainer/run.h"
#include "trainer/train/key_recorder.h"
#include "trainer/train/late_leaks.h"
#include "trainer/train/order_sample.h"
#include "trainer/train/starting_point.h"
#include "trainer/train/tail.h"

namespace ftrl {

// Several models may learn the same rows, as in a grid; `index` then says which
// is meant. In a team, every rank makes each call. Not thread-safe.
class Review {
 public:
  // The run that is reviewed. All that this refers to must outlive the review.
  struct Subject {
    const TrainRequest& request;
    const StartingPoint& start;
    const BlockReader& reader;   // That of the user's files.
    const Bookmarks& bookmarks;  // In those files.
    const Environment& environment;
    const FieldRegistry* registry;              // Null without factors.
    std::shared_ptr<const FitMonitor> monitor;  // Null for a new model.
    // Null unless the late leak test applies and the input may be single-pass.
    std::shared_ptr<const LastBlocks> last_blocks;
  };

  // Fails if the rows that a checkpoint holds are damaged.
  static absl::StatusOr<std::unique_ptr<Review>> Create(const Subject& subject);

  // For `whole`, see Tail::Add.
  void Add(const LearnedRows& learned, const Buffer<Timestamp>& times,
           RowRange range, bool in_first_pass, SlotRows* whole = nullptr);

  // Stores what a resumed run needs.
  void Save(Model& model, RunState& state) const;

  // Sets the shift and the counts that `model` has if it ends here. It must
  // have no pending rows.
  absl::Status Complete(Model& model, size_t index = 0) const;

  // Returns whether the rows turned out to be grouped, so that they should be
  // learned shuffled. `model` must have no pending rows.
  absl::StatusOr<bool> AreRowsGrouped(Model& model, size_t index = 0);

  // Returns the stop for a model that must not be saved at its path, and warns
  // of lesser faults. `first_pass` holds its progressive sums. Call it before
  // Complete, and set `is_kept` unless the model is to be thrown away.
  absl::Status Judge(Model& model, const LossSums& first_pass, bool is_kept,
                     size_t index = 0) const;

  // Tests the columns that the head could not, if the model is suspiciously
  // good. `first_pass` has the counts of the rows in the run's inputs.
  absl::Status CheckLateLeaks(const LossSums& first_pass,
                              const LossSums& latest) const;
  // Returns the progressive sums of the last rows.
  LossSums LatestLosses(size_t index = 0) const {
    return LossesOf(tail_.Latest(), index);
  }

 private:
  Review(const Subject& subject, KeptRows tail, KeptRows sample);

  // Reads the head again for a model that has no counts of its columns.
  absl::Status CountColumnsOf(Model& model) const;
  // Where the rows cannot be read again, the head's dates are trusted to rise.
  absl::StatusOr<bool> HasRisingDates() const;

  // `latest` holds the progressive sums of the last rows.
  absl::Status CheckBetterThanConstant(const LossSums& first_pass,
                                       const LossSums& latest,
                                       bool is_kept) const;
  // Returns the options to read the run's inputs once more.
  StreamOptions OptionsToReread() const;
  // Returns the progressive sums of `kept`.
  LossSums LossesOf(const KeptRows& kept, size_t index) const;

  const Subject subject_;
  Team* const team_;
  const Sampling sampling_;
  // The counts of the model that the run started with.
  const InputCounts counts_before_;
  const KeyRecorder keys_;
  Tail tail_;
  std::optional<OrderSample> sample_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_REVIEW_H_
