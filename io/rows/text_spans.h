// Many pieces of text, laid out for SIMD code to work on all at once.

#ifndef FTRL_IO_ROWS_TEXT_SPANS_H_
#define FTRL_IO_ROWS_TEXT_SPANS_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// 64 bytes must be readable from the start of each piece, and from its end.
struct TextSpans {
  size_t size() const { return starts.size(); }
  absl::string_view operator[](size_t i) const { return {starts[i], sizes[i]}; }

  void Resize(size_t count) {
    starts.Resize(count);
    sizes.Resize(count);
  }
  void Add(absl::string_view text) {
    starts.Add(text.data());
    sizes.Add(text.size());
  }

  Buffer<const char*> starts;
  Buffer<uint64_t> sizes;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_TEXT_SPANS_H_
