// The interface through which one input, on disk or in memory, is split into
// blocks of whole rows.

#ifndef FTRL_IO_READER_BLOCK_SPLITTER_H_
#define FTRL_IO_READER_BLOCK_SPLITTER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "io/files/byte_source.h"
#include "io/rows/block.h"
#include "io/schema/layout_binder.h"

namespace ftrl {

// Splits one input into blocks. Not thread-safe.
//
// By default no call waits long: if it returns kIdle, call it again. Error
// messages do not include the path. kResourceExhausted refers to the next row.
class BlockSplitter {
 public:
  virtual ~BlockSplitter() = default;

  // Reads up to the first row and determines the input's layout. Returns kEnd
  // if the input is empty.
  virtual absl::StatusOr<Flow> ReadHead() = 0;

  // This and the methods that read blocks require that ReadHead returned kData.
  virtual const FileLayout& layout() const = 0;

  // Moves to a block of `size` bytes that an earlier splitter returned, so that
  // Next can return it again. Returns kEnd if the input is too short.
  virtual absl::StatusOr<Flow> SkipTo(uint64_t offset, uint64_t lines_above,
                                      size_t size) = 0;

  // Reads a block of about `size` bytes, or more if one row needs it. Sets
  // every field of `block` except its pass and file.
  virtual absl::StatusOr<Flow> Next(size_t size, Block& block) = 0;
  // Like Next, but for a block that belongs to another rank, so it may skip the
  // contents.
  virtual absl::StatusOr<Flow> SkipBlock(size_t size, Block& block) {
    return Next(size, block);
  }
  // Makes calls wait for their bytes, so that block boundaries never depend on
  // timing.
  virtual void SplitDeterministically() {}

  // Makes Next set BlockPlace::checksum_above, for an input that cannot seek.
  // Call it before ReadHead.
  virtual void KeepChecksum() {}

  // Returns whether the input is known to be too small to share among threads.
  virtual bool is_tiny() const { return false; }

  virtual Origin origin() const { return Origin::kFile; }

  // After Next has returned kEnd, returns whether rows of empty cells were
  // dropped from the end despite FileLayout::keeps_empty_rows.
  virtual bool left_empty_rows() const { return false; }

  // Reads and discards some input, in order to detect damage further on. It may
  // be called after an error.
  virtual absl::StatusOr<Flow> Discard() { return Flow::kEnd; }
};

// A source of rows other than a file's bytes, such as a table in memory.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // Returns a splitter that starts at the first row. `binder` and this source
  // must outlive it.
  virtual std::unique_ptr<BlockSplitter> Open(LayoutBinder& binder) = 0;

  // While this is on, a source that may be readable only once keeps the rows
  // that it gives, and replays them to each new splitter. The first splitter to
  // read rows after it is turned off is the last to get them.
  virtual void Record(bool /*on*/) {}
};

}  // namespace ftrl

#endif  // FTRL_IO_READER_BLOCK_SPLITTER_H_
