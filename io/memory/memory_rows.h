// The code that in-memory tables and matrices share: labels and weights that
// are given as separate arrays, and splitting the rows into blocks.

#ifndef FTRL_IO_MEMORY_MEMORY_ROWS_H_
#define FTRL_IO_MEMORY_MEMORY_ROWS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "io/reader/block_splitter.h"
#include "io/rows/parser.h"

namespace ftrl {

// Optional arrays with one item for each row. They must outlive the run.
struct Targets {
  std::optional<std::span<const float>> labels;
  std::optional<std::span<const float>> weights;
  // These are added to those of any base margin column.
  std::optional<std::span<const float>> base_margins;
  std::optional<std::span<const int64_t>> groups;
};

// The InputPath::size of an in-memory input that can be read more than once.
inline constexpr uint64_t kNominalSize = uint64_t{1} << 30;

// Splits the chunks that a subclass supplies into blocks, which point into the
// chunks and copy nothing.
class MemorySplitter : public BlockSplitter {
 public:
  const FileLayout& layout() const final { return *layout_; }
  bool is_tiny() const final {
    return total_rows_ > 0 && total_rows_ <= block_rows_;
  }
  // Offsets are in rows, not bytes.
  absl::StatusOr<Flow> SkipTo(uint64_t offset, uint64_t lines_above,
                              size_t size) final;
  absl::StatusOr<Flow> Next(size_t size, Block& block) final;

 protected:
  // Progress is reported as a share of `size`.
  MemorySplitter(Targets targets, uint64_t size)
      : targets_(targets), size_(size) {}

  // Returns a shape that says which targets were given. The subclass adds the
  // columns.
  FileShape Shape() const;

  // Sets `rest` to the next chunk, or to an empty slice with no chunk at the
  // end of the input.
  virtual absl::Status NextChunk(MemorySlice& rest) = 0;

  const Targets targets_;
  std::shared_ptr<const FileLayout> layout_;
  size_t block_rows_ = 2048;
  uint64_t total_rows_ = 0;  // Zero if it is not known.
  uint64_t rows_done_ = 0;

 private:
  // Fetches the next chunk if `rest_` is empty, and checks the lengths of the
  // targets. Returns kData if `rest_` then has rows.
  absl::StatusOr<Flow> Refill();

  const uint64_t size_;
  MemorySlice rest_;
};

// The base of parsers for the blocks of a MemorySplitter.
class MemoryParser : public Parser {
 public:
  bool done() const final { return slice_.begin + line_ >= slice_.end; }

 protected:
  void Begin(const Block& block) {
    slice_ = block.memory;
    line_ = 0;
  }
  // Copies the current row's targets to `row` and its group to `batch`. Returns
  // the reason if a target is invalid.
  std::optional<BadRow> ReadTargets(Row& row, RowBatch& batch) const;

  MemorySlice slice_;
};

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_MEMORY_ROWS_H_
