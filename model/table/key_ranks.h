// Sorts a few integers by counting, for each, the ones that are smaller. That
// takes quadratic time, but has no branch to mispredict.

#ifndef FTRL_MODEL_TABLE_KEY_RANKS_H_
#define FTRL_MODEL_TABLE_KEY_RANKS_H_

#include <cstddef>
#include <cstdint>

namespace ftrl {

// Above this, a comparison sort is as fast.
inline constexpr size_t kMaxRankedKeys = 512;

// Sets `ranks[i]` to the number of keys that are less than `keys[i]`. Both
// arrays must have room for 48 more items, which it may read or write.
void RankKeys(const int32_t* keys, size_t count, int32_t* ranks);

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_KEY_RANKS_H_
