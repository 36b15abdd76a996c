#include "model/table/slot_table.h"

#include <sys/mman.h>

#include "absl/strings/str_cat.h"
#include "io/base/machine.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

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
  if (mapping == MAP_FAILED) return too_large("the system refuses that much");
  void* start = mapping;
  size_t space = mapped;
  std::align(kHugePage, bytes, start, space);
  madvise(start, bytes, MADV_HUGEPAGE);
  return SlotTable(mapping, mapped, start, size, slot_bytes);
}

void SlotTable::Unmap::operator()(void* mapping) const {
  munmap(mapping, bytes);
}

}  // namespace ftrl
