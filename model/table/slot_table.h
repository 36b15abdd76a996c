// The memory of the hashed weight table, for any type of slot.

#ifndef FTRL_MODEL_TABLE_SLOT_TABLE_H_
#define FTRL_MODEL_TABLE_SLOT_TABLE_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "io/base/team.h"

namespace ftrl {

// The state of one FTRL weight. Its two numbers are stored together, so that a
// feature touches only one cache line.
struct FtrlSlot {
  float z = 0;
  float n = 0;  // The sum of squared gradients.
};

// Prefetches an entry of a large table. AMD's cores are fastest if it goes to
// the L1 cache. Others can have more misses outstanding in L2.
[[gnu::always_inline]] inline void PrefetchEntry(const void* entry) {
#if defined(__x86_64__)
  if (__builtin_cpu_is("amd")) return __builtin_prefetch(entry, 0, 3);
#endif
  __builtin_prefetch(entry, 0, 2);
}

// Says which of `count` parts of a table this process holds, and how many bytes
// of memory it may use.
struct TableShare {
  // Returns this rank's share, or the whole table if `team` is null.
  static TableShare Of(const Team* team) {
    if (team == nullptr) return {};
    return {team->rank(), team->size(), team->memory()};
  }
  int index = 0;
  int count = 1;
  std::optional<uint64_t> memory = std::nullopt;  // If unset, all that is free.
};

// An array of zero-initialized slots. It uses huge pages if the system allows,
// because with small pages nearly every access misses the TLB.
class SlotTable {
 public:
  // Allocates `size` slots. Returns kResourceExhausted if they need more than
  // `memory` bytes, which defaults to the free memory.
  static absl::StatusOr<SlotTable> Create(
      uint64_t size, size_t slot_bytes,
      std::optional<uint64_t> memory = std::nullopt);

  // Returns a table in which each slot is repeated 2^more_bits times in a row.
  absl::StatusOr<SlotTable> Spread(uint32_t more_bits) const;

  uint64_t size() const { return size_; }
  size_t bytes() const { return size_ * slot_bytes_; }
  size_t slot_bytes() const { return slot_bytes_; }

  template <typename Slot>
  Slot* slots() {
    return static_cast<Slot*>(start_);
  }
  template <typename Slot>
  const Slot* slots() const {
    return static_cast<const Slot*>(start_);
  }

 private:
  struct Unmap {
    void operator()(void* mapping) const;
    size_t bytes;
  };

  SlotTable(void* mapping, size_t bytes, void* start, uint64_t size,
            size_t slot_bytes)
      : mapping_(mapping, {bytes}),
        start_(start),
        size_(size),
        slot_bytes_(slot_bytes) {}

  std::unique_ptr<void, Unmap> mapping_;
  void* start_;
  uint64_t size_;
  size_t slot_bytes_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_SLOT_TABLE_H_
