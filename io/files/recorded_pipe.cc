#include "io/files/recorded_pipe.h"

#include <algorithm>
#include <memory>

#include "io/base/status_macros.h"
#include "io/files/decompress.h"

namespace ftrl {

class RecordedPipe::Reader final : public ByteSource {
 public:
  explicit Reader(RecordedPipe& owner) : owner_(owner) {}

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override {
    constexpr size_t kFirstBytes = size_t{32} << 10;
    const Buffer<char>& recording = owner_.recording_;
    while (!owner_.is_live_ && owner_.records_ &&
           recording.size() < kFirstBytes) {
      Buffer<char> unused;
      const Flow flow =
          owner_.ReadPipe(kFirstBytes, unused).value_or(Flow::kEnd);
      if (flow == Flow::kIdle) return flow;
      if (flow == Flow::kEnd) break;
    }
    const size_t before = out.size();
    absl::StatusOr<Flow> flow = Flow::kData;
    if (offset_ < recording.size()) {
      out.Append(View(recording).substr(offset_, max_bytes));
    } else {
      flow = offset_ < owner_.bytes_read_ ? Flow::kEnd
                                          : owner_.ReadPipe(max_bytes, out);
    }
    offset_ += out.size() - before;
    return flow;
  }
  Origin origin() const override { return owner_.pipe_->origin(); }
  uint64_t file_offset() const override { return owner_.pipe_->file_offset(); }

 private:
  RecordedPipe& owner_;
  uint64_t offset_ = 0;
};

absl::StatusOr<std::unique_ptr<ByteSource>> RecordedPipe::Open() {
  if (!pipe_) {
    FTRL_ASSIGN_OR_RETURN(pipe_, OpenPlainBytes(path_));
  }
  return std::make_unique<Reader>(*this);
}

absl::StatusOr<Flow> RecordedPipe::ReadPipe(size_t max_bytes,
                                            Buffer<char>& out) {
  constexpr size_t kFullBytes = size_t{256} << 20;
  if (last_read_.value_or(Flow::kEnd) == Flow::kEnd) return last_read_;
  const size_t before = out.size();
  last_read_ = pipe_->Read(max_bytes, out);
  bytes_read_ += out.size() - before;
  if (records_) {
    recording_.Append(View(out).substr(before));
    is_full_ = recording_.size() >= kFullBytes;
  }
  return last_read_;
}

}  // namespace ftrl
