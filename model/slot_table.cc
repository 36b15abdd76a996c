#include "model/slot_table.h"

#include <sys/mman.h>

#include "absl/strings/str_cat.h"
#include "io/machine.h"
#include "io/text.h"

namespace ftrl {

absl::StatusOr<SlotTable> SlotTable::Create(uint32_t bits, size_t slot_bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t bytes = slot_bytes << bits;
  const auto too_large = [&](absl::string_view why) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a table of 2^", bits, " slots needs ", ByteSize(bytes),
                     " of memory, but ", why, "; train with a lower --bits"));
  };
  if (const uint64_t usable = UsableMemory(); bytes > usable) {
    return too_large(absl::StrCat("only ", ByteSize(usable), " is free"));
  }
  const size_t mapped = bytes + kHugePage;
  void* const mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return too_large("the system refuses that much");
  void* start = mapping;
  size_t space = mapped;
  std::align(kHugePage, bytes, start, space);
  madvise(start, bytes, MADV_HUGEPAGE);
  return SlotTable(mapping, mapped, start, uint64_t{1} << bits);
}

void SlotTable::Unmap::operator()(void* mapping) const {
  munmap(mapping, bytes);
}

}  // namespace ftrl
