// Shuffles parsed rows, and gives them back as an input. The order depends only
// on the seed and on each row's number, so it is the same for every format,
// number of threads and amount of memory.

#ifndef FTRL_IO_SHUFFLE_SHUFFLER_H_
#define FTRL_IO_SHUFFLE_SHUFFLER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "io/files/input_path.h"
#include "io/reader/block_splitter.h"
#include "io/rows/row_batch.h"
#include "io/shuffle/external_sort.h"

namespace ftrl {

struct ShuffleOptions {
  uint64_t seed = 0;
  // Whether to keep the names of features, and the ids and groups of rows.
  bool keeps_text = false;
  // If positive, only this many of the first shuffled rows will be read, so
  // most others are not kept.
  uint64_t wanted_rows = 0;
  int threads = 1;
  size_t run_bytes = ExternalSort::kRunBytes;
};

// Call Add for all the rows and then Finish. To read them, use the shuffler as
// the source of an InputPath, with their schema as the stored one. Row::line is
// then a row's number before the shuffle, modulo 2^32. Not thread-safe.
class Shuffler final : public RowSource {
 public:
  // The InputPath::size to use, of which progress is reported as a share.
  static constexpr uint64_t kSize = uint64_t{1} << 30;

  explicit Shuffler(const ShuffleOptions& options)
      : options_(options), sort_(options.threads, options.run_bytes) {}

  // The arguments are those of PackedWriter::Add.
  absl::Status Add(const RowBatch& batch, const FeatureRows& features,
                   std::span<const std::string> field_names, size_t begin,
                   size_t end);
  absl::Status Finish() { return sort_.Finish(); }

  std::unique_ptr<BlockSplitter> Open(LayoutBinder& binder) override;

 private:
  class Splitter;

  const ShuffleOptions options_;
  ExternalSort sort_;
  FieldTable fields_;
  uint64_t rows_ = 0;
  // A checksum of the rows that does not depend on the order of their features.
  uint64_t digest_ = 0;
  std::string record_;
};

}  // namespace ftrl

#endif  // FTRL_IO_SHUFFLE_SHUFFLER_H_
