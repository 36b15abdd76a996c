// Stream listeners that profile the first rows. HeadProfiler only builds the
// profile. The advisor also reports the warnings of warnings.h, as soon as it
// has seen enough rows for each.
//
//   options.listener = MakeAdvisor(options, {.learns = true}, observer);

#ifndef FTRL_TRAINER_PROFILE_ADVISOR_H_
#define FTRL_TRAINER_PROFILE_ADVISOR_H_

#include <cstdint>
#include <memory>
#include <string>

#include "io/observer.h"
#include "io/reader/block_reader.h"
#include "model/scorer.h"
#include "trainer/profile/profile.h"
#include "trainer/profile/warnings.h"
#include "trainer/stream/row_stream.h"

namespace ftrl {

// Selects the warnings that an advisor gives.
struct Advice {
  // Enables the warnings about rows that a model is about to learn from.
  bool learns = false;
  // If set, enables the warnings about rows that do not fit an existing model.
  // It is called before the stream returns its first row.
  FeatureTest is_known = nullptr;
  // The schema of the existing model, if any. It is required with `is_known`.
  const Schema* stored = nullptr;
};

// Returns an advisor for a stream with these options. `observer` must outlive
// it.
std::shared_ptr<StreamListener> MakeAdvisor(const StreamOptions& options,
                                            Advice advice, Observer& observer);

// Returns the advice for rows that `scorer` is about to score. Under L1 a
// feature that was learned may have no weight. So before it calls features
// unknown, the test consults the training state, which it loads from `path` if
// that is a model file. `scorer` must outlive the result.
Advice AdviceToScore(const Scorer& scorer, const std::string& path);

// Profiles the first rows of a stream, including the text of their cells. The
// stream's own batches hold only hashes, so these rows are parsed a second
// time.
//
// The profiled rows depend only on the input, and not on threads or block
// boundaries. Read the results only in OnBlock, or after the stream is closed.
class HeadProfiler : public StreamListener {
 public:
  explicit HeadProfiler(uint64_t rows = ColumnProfile::kFirstCells)
      : rows_(rows) {}

  void OnSchema(const Schema& schema) override;
  void OnBlock(const Block& block) override;

  const Profiler& profiler() const { return profiler_; }

 protected:
  // Returns whether to profile another row. It is not called again after it
  // returns false.
  virtual bool WantsMore() { return profiler_.counts().rows() < rows_; }
  bool is_done() const { return is_done_; }
  // Returns every field seen so far, including the ignored ones.
  const FieldTable& fields() const { return parsers_->fields(); }

 private:
  const uint64_t rows_;
  std::unique_ptr<ParserCache> parsers_;
  Profiler profiler_;
  Batch batch_;
  bool is_done_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_ADVISOR_H_
