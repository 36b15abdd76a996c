// Copies of rows that a run has learned, with their progressive margins. They
// are scored again by the finished model, and checkpoints hold them.

#ifndef FTRL_TRAINER_TRAIN_KEPT_ROWS_H_
#define FTRL_TRAINER_TRAIN_KEPT_ROWS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "io/base/team.h"
#include "model/learning/model.h"
#include "model/margin.h"
#include "model/scorer.h"
#include "model/table/slot_rows.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/learn/sampling.h"

namespace ftrl {

// Refers to rows that one or more models have just learned. All are indexed
// alike.
struct LearnedRows {
  const Row* rows;  // After sampling.
  const SlotRows& slots;
  std::vector<const Margin*> margins;  // One list for each model.
};

// Returns the memory that the slots and factors of these rows take, in units of
// four bytes.
size_t WordsOf(const SlotRows& slots, RowRange range);

// In a team, each rank holds the features in its share of the table, and every
// rank must make each call that takes the team.
struct KeptRows {
  // Returns the rows of `saved`, which a checkpoint of `model` held. `registry`
  // is null without factors, and must have been created from `model`.
  static absl::StatusOr<KeptRows> Restore(const SavedRows& saved,
                                          const Model& model,
                                          const FieldRegistry* registry);

  size_t size() const { return rows.size(); }
  size_t words() const { return WordsOf(slots, {0, size()}); }
  LearnedRows View() const;

  void Clear();
  void Append(const LearnedRows& from, RowRange range);
  // Leaves it to the caller to supply `slots`.
  void AppendWithoutSlots(const LearnedRows& from, RowRange range);

  // Saves the margins of the first model. Only rank 0 gets all the features.
  SavedRows Save(Model& model, Team* team) const;

  Buffer<Row> rows;
  SlotRows slots;
  std::vector<Buffer<Margin>> margins;
};

// Scores kept rows with the model that has learned them. Not thread-safe.
class Rescorer {
 public:
  // `model` must have no pending rows. It and `sampling` must outlive this
  // object.
  Rescorer(Model& model, const Sampling& sampling, Team* team);

  // Returns the margins of `kept`, which are valid until the next call.
  const Buffer<Margin>& Score(KeptRows& kept);

 private:
  Factors& factors_;
  const Sampling& sampling_;
  const Scorer scorer_;
  FieldPlaces places_;
  Buffer<Margin> scores_;
  Buffer<float> scratch_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_KEPT_ROWS_H_
