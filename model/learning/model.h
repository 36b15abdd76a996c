// A model in memory, and the operations on it other than learning rows:
// creating it, changing its settings, and applying delayed updates. The
// functions that learn are in kernels.h.

#ifndef FTRL_MODEL_LEARNING_MODEL_H_
#define FTRL_MODEL_LEARNING_MODEL_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/input.pb.h"
#include "model/factors/factors.h"
#include "model/history/history.h"
#include "model/model.pb.h"
#include "model/table/slot_table.h"

namespace ftrl {

// All the state that training changes. It has no locks; kernels.h says how
// threads may share it. Under MPI, each rank holds one share of the table.
struct Model {
  // Returns an untrained model, or one share of it. Fails if `settings` are
  // invalid or there is not enough memory.
  static absl::StatusOr<Model> Create(const LearningSettings& settings,
                                      const TableShare& share = {});

  // Returns a deep copy of all but the history. The model must be whole and
  // have no pending rows.
  absl::StatusOr<Model> Copy() const;

  // These are valid only if the rule's Slot type is FtrlSlot.
  FtrlSlot* slots() { return table.slots<FtrlSlot>(); }
  const FtrlSlot* slots() const { return table.slots<FtrlSlot>(); }

  LearningSettings settings;
  SlotTable table;
  // The index in the whole table of the first slot of `table`.
  uint64_t first_slot = 0;
  bool holds_bias = true;  // Only the first share learns the bias.
  Schema schema = {};
  FtrlSlot bias = {};
  Factors factors = {};

  // See RunningTotals in model/rules/rule_base.h.
  uint64_t rows_learned = 0;
  double squared_gradients = 0;
  double penalty_clock = 0;
  // The number of rows learned from each minute of the time column. Training
  // updates it only when it saves or finishes.
  LearnedMinutes minutes = {};
  // What recentring adds to the margin of a finished model. Learning ignores
  // it.
  float shift = 0;
  InputCounts counts = {};
  // The most recent rows, oldest first, which count as learned but whose
  // delayed updates are not yet applied. Only a checkpoint has any.
  std::vector<PendingRow> pending = {};
  ForgettingClock forgetting_clock = {};
  // It is null unless the schema has history. The stream of a training run
  // advances it, in step with the rows that it hands over.
  std::shared_ptr<History> history = nullptr;
};

// Gives the bias of an untrained model the weight that its settings ask for.
// Create calls it, and so must any code that then changes those settings.
void SetInitialBias(Model& model);

// Returns the size in bytes of the whole slot table and the factor tables.
uint64_t ModelBytes(const LearningSettings& settings);

// Applies `changes` to the settings of a model that has no pending rows. Fails
// if a change would alter the meaning of the slots or shrink a table.
//
// A new alpha or beta preserves every weight, and so does a new maximum weight
// where possible. New penalties apply to everything learned so far, except
// under OGD, where they apply only to later rows. Factors may be added, their
// rank may rise, and the tables of a whole model may grow.
absl::Status ChangeSettings(const LearningSettings& changes, Model& model);

// Returns whether ChangeSettings would write to the slots.
bool RewritesSlots(const LearningSettings& changes, const Model& model);

// Returns the index in the whole table of the slot of a feature hash.
inline uint64_t SlotOfHash(uint64_t hash, const Model& model) {
  return hash >> (64 - model.settings.bits());
}

// Returns whether training has changed the slot of any of these feature hashes.
// The model must be whole.
bool HasTouched(const Model& model, std::span<const uint64_t> hashes);

// Applies the updates of the pending rows, which turns a checkpoint into a
// finished model.
void ApplyPending(Model& model);

// Applies the pending rows for the lifetime of this object, and undoes that on
// destruction. `model` must outlive it, and must not learn in the meantime.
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
  std::vector<char*> addresses_;  // The slots that `pending_` touches.
  std::string states_;            // Their original bytes.
};

// One entry of Model::minutes, decoded.
struct MinuteRows {
  int64_t minute;  // Minutes since the Unix epoch.
  uint64_t rows;
};

// Decodes `record` into a list in increasing order of minute.
std::vector<MinuteRows> DecodeMinutes(const LearnedMinutes& record);
// Encodes `list`, which may be in any order and may repeat a minute.
LearnedMinutes EncodeMinutes(std::vector<MinuteRows> list);

// Formats a minute in UTC, such as "2024-03-14T09:30Z".
std::string MinuteText(int64_t minute);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_MODEL_H_
