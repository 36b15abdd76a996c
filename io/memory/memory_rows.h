// What tables and matrices in memory share: labels that lie beside the rows,
// and being cut into blocks.

#ifndef FTRL_IO_MEMORY_MEMORY_ROWS_H_
#define FTRL_IO_MEMORY_MEMORY_ROWS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "io/reader/block_splitter.h"
#include "io/rows/parser.h"

namespace ftrl {

// One for each row, where given. They must outlive the run.
struct Targets {
  std::optional<std::span<const float>> labels;
  std::optional<std::span<const float>> weights;
  std::optional<std::span<const float>>
      base_margins;  // Added to any in a column.
  std::optional<std::span<const int64_t>> groups;
};

// The `size` of an input that can be read again and has no file.
inline constexpr uint64_t kNominalSize = uint64_t{1} << 30;

class MemorySplitter : public BlockSplitter {
 public:
  const FileLayout& layout() const final { return *layout_; }
  bool is_tiny() const final {
    return total_rows_ > 0 && total_rows_ <= block_rows_;
  }
  // Offsets count rows.
  absl::StatusOr<Flow> SkipTo(uint64_t offset, uint64_t lines_above,
                              size_t size) final;
  absl::StatusOr<Flow> Next(size_t size, Block& block) final;

 protected:
  // Progress is reported as a share of `size`.
  MemorySplitter(Targets targets, uint64_t size)
      : targets_(targets), size_(size) {}

  // A shape that says what lies beside the rows, for the subclass to fill in.
  MemoryShape Shape() const;

  // Replaces `rest` with the next chunk, or with nothing after the last.
  virtual absl::Status NextChunk(MemorySlice& rest) = 0;

  const Targets targets_;
  std::shared_ptr<const FileLayout> layout_;
  size_t block_rows_ = 2048;
  uint64_t total_rows_ = 0;  // If known.
  uint64_t rows_done_ = 0;

 private:
  // kData means that `rest_` has rows.
  absl::StatusOr<Flow> Refill();

  const uint64_t size_;
  MemorySlice rest_;
};

class MemoryParser : public Parser {
 public:
  bool done() const final { return slice_.begin + line_ >= slice_.end; }

 protected:
  void Begin(const Block& block) {
    slice_ = block.memory;
    line_ = 0;
  }
  // Takes what lies beside the current row, or says what is wrong with it.
  std::optional<BadRow> ReadTargets(Row& row, RowBatch& batch) const;

  MemorySlice slice_;
};

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_MEMORY_ROWS_H_
