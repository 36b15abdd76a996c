// The memory of the hashed weight table, for any type of slot.

#ifndef FTRL_MODEL_SLOT_TABLE_H_
#define FTRL_MODEL_SLOT_TABLE_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

namespace ftrl {

// 2^bits slots of all-zero bytes, on huge pages if the system gives them: with
// small pages, nearly every access to the table misses the TLB.
class SlotTable {
 public:
  // Fails now if the whole table would not fit in memory.
  static absl::StatusOr<SlotTable> Create(uint32_t bits, size_t slot_bytes);

  uint64_t size() const { return size_; }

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

  SlotTable(void* mapping, size_t bytes, void* start, uint64_t size)
      : mapping_(mapping, {bytes}), start_(start), size_(size) {}

  std::unique_ptr<void, Unmap> mapping_;
  void* start_;
  uint64_t size_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_SLOT_TABLE_H_
