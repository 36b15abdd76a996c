// Splits the features of rows among the MPI ranks that own their slots.

#ifndef FTRL_MODEL_TABLE_SLOT_ROUTER_H_
#define FTRL_MODEL_TABLE_SLOT_ROUTER_H_

#include <span>
#include <vector>

#include "io/rows/row_batch.h"
#include "model/table/slot_finder.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Not thread-safe.
class SlotRouter {
 public:
  SlotRouter(uint32_t bits, int ranks);

  // Like SlotFinder::Add, but `out` has one element for each rank, and slots
  // are relative to the start of that rank's range.
  void Add(const FeatureRows& in, RowBatch& batch, std::span<SlotRows> out);

 private:
  // Handles a table of more than 2^kMaxLocalBits slots.
  void AddByHash(const FeatureRows& in, RowBatch& batch,
                 std::span<SlotRows> out);

  const uint32_t bits_;
  std::vector<uint64_t> first_slots_;
  std::vector<FeatureRows> parts_;  // Their hashes hold local slots.
  std::vector<uint64_t*> next_;
  SlotFinder slot_finder_;
  SlotRows whole_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_SLOT_ROUTER_H_
