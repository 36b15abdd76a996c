// Records the slots of a table before they change, so that they can be
// restored.

#ifndef FTRL_MODEL_TABLE_TABLE_JOURNAL_H_
#define FTRL_MODEL_TABLE_TABLE_JOURNAL_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "io/base/buffer.h"
#include "model/table/slot_table.h"

namespace ftrl {

// An undo log for one SlotTable. It records slots one by one until the log is
// an eighth as long as the table, and then copies the table instead. Every call
// must be given the same table.
class TableJournal {
 public:
  // Call one of these before changing a slot. They fail if there is no memory
  // for a copy of the table.
  absl::Status Save(const SlotTable& table, uint32_t slot);
  absl::Status SaveAll(const SlotTable& table);

  // Undoes the changes. Call it at most once. It does not allocate, since the
  // run may have failed for lack of memory.
  void Restore(SlotTable& table);

 private:
  // Writes the logged slots to `table`, and clears the log.
  void Replay(SlotTable& table);

  Buffer<uint32_t> slots_;
  Buffer<char> states_;  // The saved bytes of each of `slots_`.
  std::optional<SlotTable> copy_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_TABLE_JOURNAL_H_
