// Profiles the first rows of a stream with the text of their cells, for a
// command whose own batches hold only hashes. Those rows are parsed twice.

#ifndef FTRL_TRAINER_PROFILE_TEXT_PROFILER_H_
#define FTRL_TRAINER_PROFILE_TEXT_PROFILER_H_

#include <memory>

#include "io/reader/block_reader.h"
#include "trainer/profile/profile.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// The profiled rows depend only on the input, and not on threads or block
// boundaries.
class TextProfiler final : public StreamListener {
 public:
  explicit TextProfiler(uint64_t rows) : rows_(rows) {}

  void OnSchema(const Schema& schema) override;
  void OnBlock(const Block& block) override;

  // Call it once, after the stream is closed.
  Profile Finish() { return profiler_.Finish(); }

 private:
  const uint64_t rows_;
  std::unique_ptr<ParserCache> parsers_;
  Profiler profiler_;
  Batch batch_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_TEXT_PROFILER_H_
