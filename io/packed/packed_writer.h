// Writes a packed file. Its bytes depend only on the header and the rows, not
// on the number of threads or on how the rows are split between calls.

#ifndef FTRL_IO_PACKED_PACKED_WRITER_H_
#define FTRL_IO_PACKED_PACKED_WRITER_H_

#include <span>
#include <string>
#include <vector>

#include "io/files/records.h"
#include "io/packed.pb.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// Call Start, then Add any number of times, then Finish. Not thread-safe.
class PackedWriter {
 public:
  // `sink` must outlive the writer. Up to `threads` blocks are encoded at once.
  PackedWriter(ByteSink& sink, int threads)
      : records_(kPackedFile, sink), threads_(threads) {}

  // Writes `header`, after setting its hash rule.
  absl::Status Start(PackedHeader header);

  // Adds rows [begin, end) of `batch` and `features`. The fields of `features`
  // are indices into `field_names`. If the batch has keys, the first is stored
  // as each row's group.
  absl::Status Add(const RowBatch& batch, const FeatureRows& features,
                   std::span<const std::string> field_names, size_t begin,
                   size_t end);

  // Writes the buffered rows and the footer. The file is incomplete without it.
  absl::Status Finish();

 private:
  struct PendingBlock {
    RowBatch batch;
    FeatureRows features;
    size_t text_bytes = 0;
  };

  absl::Status Flush();

  RecordWriter records_;
  int threads_;
  bool with_names_ = false;
  bool has_times_ = false;
  FieldTable fields_;
  std::vector<PendingBlock> blocks_;  // All but the last are full.
};

}  // namespace ftrl

#endif  // FTRL_IO_PACKED_PACKED_WRITER_H_
