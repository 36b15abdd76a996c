// Remembers what the slots of a table held, so that changes can be taken back.

#ifndef FTRL_MODEL_TABLE_TABLE_JOURNAL_H_
#define FTRL_MODEL_TABLE_TABLE_JOURNAL_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "io/base/buffer.h"
#include "model/table/slot_table.h"

namespace ftrl {

// A few slots cost time in proportion. For many, it takes a copy of the table.
// Every call must be given the same table.
class TableJournal {
 public:
  // Call one of these before a slot changes.
  absl::Status Save(const SlotTable& table, uint32_t slot);
  absl::Status SaveAll(const SlotTable& table);

  // Call it once, at most. It allocates nothing, since memory may have run out.
  void Restore(SlotTable& table);

 private:
  void Replay(SlotTable& table);

  Buffer<uint32_t> slots_;
  Buffer<char> states_;  // What each of `slots_` held.
  std::optional<SlotTable> copy_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_TABLE_JOURNAL_H_
