// A quick test for repeats within a row, which is never wrong about "no".

#ifndef FTRL_IO_ROWS_REPEAT_FILTER_H_
#define FTRL_IO_ROWS_REPEAT_FILTER_H_

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ftrl {

class RepeatFilter {
 public:
  // Lives for one row, in registers.
  class Pass {
   public:
    Pass(uint8_t* stamps, uint8_t stamp) : stamps_(stamps), stamp_(stamp) {}

    // Whether a key with the same low bits came before.
    bool MayRepeat(uint64_t key) const {
      uint8_t& stamp = stamps_[key % kSize];
      const bool seen = stamp == stamp_;
      stamp = stamp_;
      return seen;
    }

   private:
    uint8_t* stamps_;
    uint8_t stamp_;
  };

  Pass StartRow() {
    if (++stamp_ == 0) {
      std::fill(stamps_.begin(), stamps_.end(), 0);
      stamp_ = 1;
    }
    return {stamps_.data(), stamp_};
  }

 private:
  // Larger gives fewer false alarms, and leaves the first-level cache.
  static constexpr size_t kSize = size_t{1} << 14;

  std::vector<uint8_t> stamps_ = std::vector<uint8_t>(kSize);
  uint8_t stamp_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_REPEAT_FILTER_H_
