// The values of `name:value` in some lines, read all at once when the first is
// needed. One at a time, they take half of a run where every feature has one.

#ifndef FTRL_IO_TOKENS_TOKEN_VALUES_H_
#define FTRL_IO_TOKENS_TOKEN_VALUES_H_

#include <cstdint>

#include "io/rows/marks.h"
#include "io/rows/text_spans.h"

namespace ftrl {

class TokenValues {
 public:
  // Both must last until the next call.
  void Start(const char* text, const Marks& marks) {
    text_ = text;
    marks_ = &marks;
    by_mark_.Clear();
  }

  // What ParseValue gives for the piece after `mark`, if that is a colon and
  // the next is none; or 0, which leaves the piece to ParseValue. Those of the
  // later marks follow it.
  const float* After(const uint32_t* mark) {
    if (by_mark_.empty()) [[unlikely]]
      ParseAll();
    return &by_mark_[mark - marks_->offsets.data()];
  }

 private:
  void ParseAll();

  const char* text_ = nullptr;
  const Marks* marks_ = nullptr;
  TextSpans pieces_;
  Buffer<uint32_t> places_;  // Of their marks.
  Buffer<float> values_;
  Buffer<float> by_mark_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_TOKEN_VALUES_H_
