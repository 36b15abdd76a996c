// A replacement for Highway's Compress, which under GCC copies a lookup table
// of several KiB onto the stack on every call (as of Highway 1.0.3).

// Highway includes this once for each target.
#if defined(FTRL_IO_BASE_KEEP_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_IO_BASE_KEEP_LANES_INL_H_
#undef FTRL_IO_BASE_KEEP_LANES_INL_H_
#else
#define FTRL_IO_BASE_KEEP_LANES_INL_H_
#endif

#include <array>
#include <cstdint>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Returns `mask` as an integer, in which bit i is lane i.
template <class D>
HWY_INLINE uint64_t BitsOf(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// For each bit mask of lanes, lists the indices of those lanes' 32-bit parts.
template <size_t kLanes, size_t kParts>
inline constexpr auto kKeptParts = [] {
  std::array<std::array<uint8_t, kLanes * kParts>, size_t{1} << kLanes> table =
      {};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    size_t count = 0;
    for (size_t part = 0; part < kLanes * kParts; ++part) {
      if ((bits >> (part / kParts) & 1) != 0) {
        table[bits][count++] = static_cast<uint8_t>(part);
      }
    }
  }
  return table;
}();

// Moves the lanes whose `bits` are set to the front, and leaves the rest
// unspecified. It supports up to eight lanes of 32 or 64 bits.
template <class D>
HWY_INLINE hn::Vec<D> KeepLanes([[maybe_unused]] D d, hn::Vec<D> lanes,
                                [[maybe_unused]] uint64_t bits) {
#if HWY_TARGET == HWY_SCALAR
  return lanes;
#else
  const hn::Repartition<uint32_t, D> parts;
  const hn::Rebind<uint8_t, decltype(parts)> bytes;
  const auto& table = kKeptParts<hn::MaxLanes(D()), sizeof(hn::TFromD<D>) / 4>;
  const auto order = hn::PromoteTo(parts, hn::LoadU(bytes, table[bits].data()));
  return hn::BitCast(d, hn::TableLookupLanes(hn::BitCast(parts, lanes),
                                             hn::IndicesFromVec(parts, order)));
#endif
}

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_IO_BASE_KEEP_LANES_INL_H_
