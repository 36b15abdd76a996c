// The memory of the hashed weight table, for any type of slot.

#ifndef FTRL_MODEL_SLOT_TABLE_H_
#define FTRL_MODEL_SLOT_TABLE_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "io/machine.h"

namespace ftrl {

// Slots of all-zero bytes, on huge pages if the system gives them: with
// small pages, nearly every access to the table misses the TLB.
class SlotTable {
 public:
  // Fails now if it would not fit in `usable` bytes.
  static absl::StatusOr<SlotTable> Create(uint64_t size, size_t slot_bytes,
                                          uint64_t usable = UsableMemory());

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
