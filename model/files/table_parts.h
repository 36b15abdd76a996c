// The collective operations that saving, loading and scoring need when a table
// is split across processes. The base class implements them for one process
// that holds the whole table.

#ifndef FTRL_MODEL_FILES_TABLE_PARTS_H_
#define FTRL_MODEL_FILES_TABLE_PARTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "model/learning/model.h"

namespace ftrl {

class ChunkCodec;
class RecordWriter;

// Every process must make the same calls in the same order.
class TableParts {
 public:
  virtual ~TableParts() = default;

  virtual TableShare share() const { return {}; }

  // Replaces each number with its wrapping sum over the processes.
  virtual void Sum(std::span<int64_t> /*numbers*/) {}

  // Sends the other processes' chunks to the first process, which writes them
  // to `records` after its own.
  virtual absl::Status RelayChunks(const Model& /*model*/,
                                   std::vector<ChunkCodec>& /*codecs*/,
                                   RecordWriter& /*records*/) {
    return absl::OkStatus();
  }

  // On the first process, returns the pending rows with the features of all
  // processes.
  virtual std::vector<PendingRow> WholePendingRows(const Model& model) {
    return model.pending;
  }
};

// Returns the shared, stateless instance for a table that is not split.
inline TableParts& WholeTable() {
  static auto* const whole = new TableParts;
  return *whole;
}

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_TABLE_PARTS_H_
