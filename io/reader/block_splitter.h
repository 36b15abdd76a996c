// How any one input, on disk or in memory, gives its rows.

#ifndef FTRL_IO_READER_BLOCK_SPLITTER_H_
#define FTRL_IO_READER_BLOCK_SPLITTER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "io/files/byte_source.h"
#include "io/rows/block.h"
#include "io/schema/layout_binder.h"

namespace ftrl {

// No call waits long: after kIdle, call again. Errors give the cause without
// the path; kResourceExhausted is about the next row. One thread at a time.
class BlockSplitter {
 public:
  virtual ~BlockSplitter() = default;

  // Reads up to the first row and binds the file. kEnd means that it is empty.
  virtual absl::StatusOr<Flow> ReadHead() = 0;

  // The rest need a ReadHead that gave kData.
  virtual const FileLayout& layout() const = 0;

  // Goes to a block of `size` bytes that an earlier reader gave, so that Next
  // can give it again. kEnd means that the input is shorter.
  virtual absl::StatusOr<Flow> SkipTo(uint64_t offset, uint64_t lines_above,
                                      size_t size) = 0;

  // Gives about `size` bytes, or more to hold one row. Sets all of the block
  // but its pass and file.
  virtual absl::StatusOr<Flow> Next(size_t size, Block& block) = 0;
  // As Next, for a block that is another rank's. It reads no more than it must.
  virtual absl::StatusOr<Flow> SkipBlock(size_t size, Block& block) {
    return Next(size, block);
  }
  // Makes calls wait for their bytes, so that blocks never depend on timing.
  virtual void SplitDeterministically() {}

  // Before ReadHead, for bytes that cannot seek: makes blocks come with
  // BlockPlace::checksum_above.
  virtual void KeepChecksum() {}

  // Whether all the rows are known to be too few to share among threads.
  virtual bool is_tiny() const { return false; }

  virtual Origin origin() const { return Origin::kFile; }

  // Once Next has given kEnd: whether it left out rows of empty cells there,
  // under FileLayout::keeps_empty_rows.
  virtual bool left_empty_rows() const { return false; }

  // Reads on and keeps nothing, even after an error, to reach a fault that lies
  // ahead.
  virtual absl::StatusOr<Flow> Discard() { return Flow::kEnd; }
};

// Rows that are not read from a file's bytes.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // Starts from the first row. `binder` and the source must outlive the result.
  virtual std::unique_ptr<BlockSplitter> Open(LayoutBinder& binder) = 0;
};

}  // namespace ftrl

#endif  // FTRL_IO_READER_BLOCK_SPLITTER_H_
