#include "model/table/slot_table.h"

#include <sys/mman.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

bool IsEmptySlot(const char* state, size_t bytes) {
  uint32_t bits = 0;
  for (size_t at = 0; at < bytes; at += sizeof(bits))
    bits |= LoadBytes<uint32_t>(state + at);
  return bits == 0;
}

}  // namespace

absl::StatusOr<SlotTable> SlotTable::Create(uint64_t size, size_t slot_bytes,
                                            std::optional<uint64_t> memory) {
  const uint64_t usable = memory ? *memory : UsableMemory();
  const size_t bytes = slot_bytes * size;
  const auto too_large = [&](absl::string_view why) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a table of ", Counted(size, "slot"), " needs ", ByteSize(bytes),
        " of memory, but ", why, "; train with a lower --bits"));
  };
  if (bytes > usable) {
    return too_large(absl::StrCat("only ", ByteSize(usable), " is free"));
  }
  const size_t mapped = bytes + kHugePage;
  void* const mapping =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return too_large("the system refused to allocate it");
  void* start = mapping;
  size_t space = mapped;
  std::align(kHugePage, bytes, start, space);
  madvise(start, bytes, MADV_HUGEPAGE);
  return SlotTable(mapping, mapped, start, size, slot_bytes);
}

absl::StatusOr<SlotTable> SlotTable::Spread(uint32_t more_bits) const {
  FTRL_ASSIGN_OR_RETURN(SlotTable wider,
                        Create(size_ << more_bits, slot_bytes_));
  for (uint64_t slot = 0; slot < size_; ++slot) {
    const char* const state = slots<char>() + slot * slot_bytes_;
    if (IsEmptySlot(state, slot_bytes_)) continue;
    for (uint64_t copy = slot << more_bits; copy < (slot + 1) << more_bits;
         ++copy)
      std::memcpy(wider.slots<char>() + copy * slot_bytes_, state, slot_bytes_);
  }
  return wider;
}

void SlotTable::Unmap::operator()(void* mapping) const {
  munmap(mapping, bytes);
}

}  // namespace ftrl
