#include "io/reader/head_copy.h"

#include "io/files/read_ahead.h"
#include "io/reader/file_splitter.h"

namespace ftrl {

void HeadCopy::Fetch(const std::string& path) {
  bytes_.Clear();
  const auto source = OpenPlainBytes(path);
  absl::StatusOr<Flow> flow = Flow::kData;
  if (!source.ok()) flow = source.status();
  while (flow.ok() && *flow != Flow::kEnd && bytes_.size() < kHeadBytes)
    flow = (*source)->Read(kHeadBytes - bytes_.size(), bytes_);
  whole_ = flow.ok() && *flow == Flow::kEnd;
  unread_ = View(bytes_);
}

absl::StatusOr<Flow> HeadCopy::Read(size_t most, Buffer<char>& out) {
  if (unread_.empty()) {
    if (whole_) return Flow::kEnd;
    return absl::UnavailableError("the copy ends here");
  }
  const absl::string_view piece = unread_.substr(0, most);
  out.Append(piece);
  unread_.remove_prefix(piece.size());
  return Flow::kData;
}

}  // namespace ftrl
