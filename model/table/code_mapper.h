// Converts columns of codes into rows of slots, without going through hashes.
// Each entry of a block's dictionaries is mapped to its slot once, and features
// that share a slot are sought among the entries, not in every row.

#ifndef FTRL_MODEL_TABLE_CODE_MAPPER_H_
#define FTRL_MODEL_TABLE_CODE_MAPPER_H_

#include <cstdint>
#include <vector>

#include "io/base/buffer.h"
#include "io/rows/parser.h"
#include "model/table/slot_rows.h"

namespace ftrl {

// Not thread-safe.
class CodeMapper {
 public:
  static constexpr size_t kTileRows = 64;
  // An entry is a slot, with these flags.
  static constexpr uint32_t kAbsent = uint32_t{1} << 31;
  static constexpr uint32_t kShared = uint32_t{1} << 30;

  explicit CodeMapper(uint32_t bits) : bits_(bits) {}

  // Begins a block, which must stay valid for the calls of Add. Returns false
  // if a SlotFinder should take all its rows, as when the table is crowded.
  bool Start(const CodedRows& block);

  // Appends up to kTileRows rows of the block to `out`, from row `first` on,
  // and returns how many. It stops before a row that may repeat a slot, which a
  // SlotFinder must take.
  size_t Add(size_t first, SlotRows& out);

 private:
  // Flags all the entries of each shared slot except the commonest, and returns
  // how many it flagged.
  size_t FlagSharedSlots();

  const uint32_t bits_;
  const CodedRows* block_ = nullptr;
  Buffer<uint32_t> entries_;  // Indexed like CodedRows::dictionaries.
  // Scratch space.
  std::vector<uint64_t> seen_;
  std::vector<uint64_t> seen_again_;
  Buffer<uint32_t> tile_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_CODE_MAPPER_H_
