// How a process that holds a share of a table reaches the other shares. The
// base class is for one that holds it all.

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

// Every process makes the same calls in the same order.
class TableParts {
 public:
  virtual ~TableParts() = default;

  virtual TableShare share() const { return {}; }

  // Replaces each number with its wrapping sum over the processes.
  virtual void Sum(std::span<int64_t> /*numbers*/) {}

  // The first process writes the others' chunks after its own.
  virtual absl::Status RelayChunks(const Model& /*model*/,
                                   std::vector<ChunkCodec>& /*codecs*/,
                                   RecordWriter& /*records*/) {
    return absl::OkStatus();
  }

  // Gives the first process the pending rows with all their features.
  virtual std::vector<PendingRow> WholePendingRows(const Model& model) {
    return model.pending;
  }
};

// It holds no state.
inline TableParts& WholeTable() {
  static auto* const whole = new TableParts;
  return *whole;
}

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_TABLE_PARTS_H_
