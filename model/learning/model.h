// A model in memory.

#ifndef FTRL_MODEL_LEARNING_MODEL_H_
#define FTRL_MODEL_LEARNING_MODEL_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/input.pb.h"
#include "model/factors/factors.h"
#include "model/model.pb.h"
#include "model/table/slot_table.h"

namespace ftrl {

struct Model {
  // A model that has learned nothing, or a share of one, after checking
  // `settings`.
  static absl::StatusOr<Model> Create(const LearningSettings& settings,
                                      const TableShare& share = {});

  // Of a whole model with no pending rows.
  absl::StatusOr<Model> Copy() const;

  // For the rules whose slots these are.
  FtrlSlot* slots() { return table.slots<FtrlSlot>(); }
  const FtrlSlot* slots() const { return table.slots<FtrlSlot>(); }

  LearningSettings settings;
  SlotTable table;
  // Where `table` lies in the whole table. Only the first share learns the
  // bias.
  uint64_t first_slot = 0;
  bool holds_bias = true;
  Schema schema = {};
  FtrlSlot bias = {};
  Factors factors = {};

  // The running totals.
  uint64_t rows_learned = 0;
  double squared_gradients = 0;
  double penalty_clock = 0;
  // Training brings it up to date when it saves or ends.
  LearnedMinutes minutes = {};
  // The last of the rows learned, oldest first. Only a checkpoint has any.
  std::vector<PendingRow> pending = {};
};

// Of the whole table, and of the tables of factors.
uint64_t ModelBytes(const LearningSettings& settings);

// Puts `changes` on top of the settings of a model with no pending rows, unless
// its slots would then mean something else. A new rate keeps every weight, and
// so does a new box where it can. New penalties apply to all that was learned,
// but under OGD only to later rows. Factors may be added, and the tables of a
// whole model may grow.
absl::Status ChangeSettings(const LearningSettings& changes, Model& model);

// Whether that would write to the slots.
bool RewritesSlots(const LearningSettings& changes, const Model& model);

// Whether any row has changed the slot of any of these hashes. The model is
// whole.
bool HasTouched(const Model& model, std::span<const uint64_t> hashes);

// Lands the updates of the pending rows, which makes a checkpoint a model.
void ApplyPending(Model& model);

// Does the same for as long as it lives, and then takes it back.
class PendingApplied {
 public:
  explicit PendingApplied(Model& model);
  PendingApplied(const PendingApplied&) = delete;
  PendingApplied& operator=(const PendingApplied&) = delete;
  ~PendingApplied();

 private:
  Model& model_;
  const size_t slot_bytes_;
  const FtrlSlot bias_;
  std::vector<PendingRow> pending_;
  std::vector<char*> addresses_;  // Of the slots of `pending_` in the table.
  std::string states_;            // What each of them held.
};

// A model's record of when its rows were, as a list.
struct MinuteRows {
  int64_t minute;  // Since 1970.
  uint64_t rows;
};

// Minutes rise.
std::vector<MinuteRows> ListOf(const LearnedMinutes& record);
// `list` may be in any order, and may repeat a minute.
LearnedMinutes RecordOf(std::vector<MinuteRows> list);

// "2024-03-14T09:30Z".
std::string MinuteText(int64_t minute);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_MODEL_H_
