// Streaming decoders, one for each kind of compression, behind one interface.

#ifndef FTRL_IO_FILES_DECODERS_H_
#define FTRL_IO_FILES_DECODERS_H_

#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ftrl {

// Joined frames, members and streams read as one. After an error, it must not
// be used again. One thread at a time.
class Decoder {
 public:
  virtual ~Decoder() = default;
  // Takes bytes off the front of `in`, and returns how many it put in `out`.
  virtual absl::StatusOr<size_t> Decode(absl::string_view& in,
                                        std::span<char> out) = 0;
  // Whether the input could end here.
  virtual bool complete() const = 0;
};

std::unique_ptr<Decoder> MakeZstdDecoder();
std::unique_ptr<Decoder> MakeGzipDecoder();
std::unique_ptr<Decoder> MakeXzDecoder();
std::unique_ptr<Decoder> MakeBzip2Decoder();

}  // namespace ftrl

#endif  // FTRL_IO_FILES_DECODERS_H_
