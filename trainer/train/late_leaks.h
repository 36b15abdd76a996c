// Tests the last rows of a run for columns that give away the label. It is for
// those that the head could not test, such as one that was empty there.

#ifndef FTRL_TRAINER_TRAIN_LATE_LEAKS_H_
#define FTRL_TRAINER_TRAIN_LATE_LEAKS_H_

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "trainer/checkpoint.pb.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// Keeps up to 32 MiB of blocks from the last part of an input that may be
// readable only once. It skips ever more of a long input, so that copying costs
// little.
class LastBlocks final : public StreamListener {
 public:
  void OnSchema(const Schema& schema) override {
    columns_ = schema.columns_size();
  }
  void OnBlock(const Block& block) override;

  // Passes each good row of the blocks to `take`, with the text of its cells.
  // The stream must have ended.
  void Replay(const SharedSchema& schema,
              absl::FunctionRef<void(const Batch&, size_t row)> take) const;

 private:
  // Returns about how much memory a block holds on to.
  uint64_t BytesHeldBy(const Block& block) const;

  uint64_t columns_ = 0;
  std::deque<Block> blocks_;
  uint64_t bytes_kept_ = 0;
  uint64_t bytes_seen_ = 0;
  uint64_t next_byte_ = 0;  // Blocks that start before it are skipped.
};

// Remembers positions in a first pass, so that its last rows can be read again
// without parsing the others. They are further apart the longer the pass gets.
class Bookmarks {
 public:
  struct Bookmark {
    uint64_t rows_before;
    StreamPosition position;
  };

  // Call it with each item, and the stream that has just returned it.
  void Add(const StreamItem& item, const RowStream& stream);

  // Returns the last bookmark at or before row `number` of `rows`. Returns null
  // if there is none, or if Add has not seen all those rows, as after resuming.
  const Bookmark* Before(uint64_t number, uint64_t rows) const;

 private:
  std::vector<Bookmark> bookmarks_;
  uint64_t rows_ = 0;
};

// Reads the last rows of `inputs` again, and returns those of `columns` that
// give away the label there. `first_pass` has the counts of those inputs' rows.
// It cannot be stopped, since a finished model is waiting to be saved.
absl::StatusOr<std::vector<std::string>> FindLateLeaks(
    const std::vector<std::string>& columns, const LossSums& first_pass,
    const Bookmarks& bookmarks, const std::vector<InputPath>& inputs,
    StreamOptions options);

// Does the same for the blocks that were kept.
std::vector<std::string> FindLateLeaks(const std::vector<std::string>& columns,
                                       const LastBlocks& blocks,
                                       const SharedSchema& schema);

}  // namespace ftrl

#endif  // FTRL_TRAINER_TRAIN_LATE_LEAKS_H_
