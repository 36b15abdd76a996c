// Profiles the first rows of a stream with the text of their cells. The
// stream's own batches have only hashes, so this parses those rows a second
// time.

#ifndef FTRL_TRAINER_PROFILE_HEAD_PROFILER_H_
#define FTRL_TRAINER_PROFILE_HEAD_PROFILER_H_

#include <functional>
#include <optional>

#include "io/reader/parser_cache.h"
#include "trainer/profile/profile.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// The rows that it takes depend on the input alone, and not on threads or
// blocks. Read its results only in OnBlock, or once the stream is closed.
class HeadProfiler : public StreamListener {
 public:
  explicit HeadProfiler(uint64_t rows = ColumnProfile::kFirstCells)
      : rows_(rows) {}

  void OnSchema(const Schema& schema) override;
  void OnBlock(const Block& block) override;

  const Profiler& profiler() const { return profiler_; }

 protected:
  // Whether to take another row. After it says no, it is not asked again.
  virtual bool WantsMore() { return profiler_.counts().rows() < rows_; }
  bool is_done() const { return is_done_; }
  // All that the rows have had, with the ignored ones.
  const FieldTable& fields() const { return parsers_->fields(); }

 private:
  const uint64_t rows_;
  std::unique_ptr<ParserCache> parsers_;
  Profiler profiler_;
  Batch batch_;
  bool is_done_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_HEAD_PROFILER_H_
