// Watches a stream, and passes on the warnings of warnings.h as soon as it has
// seen enough rows for them.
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

// Which warnings to give.
struct Advice {
  // Those for rows that a model is about to learn.
  bool learns = false;
  // If set, those for rows that do not fit a model of the schema `stored`. It
  // is called before the stream gives its first row.
  FeatureTest is_known = nullptr;
  const Schema* stored = nullptr;
};

// A listener for a stream with these options. `observer` must outlive it.
std::shared_ptr<StreamListener> MakeAdvisor(const StreamOptions& options,
                                            Advice advice, Observer& observer);

// The advice for rows that `scorer` is about to score. Under L1 a feature that
// was learned may have no weight, so in doubt it reads the state from `path`,
// if that is a model's file. `scorer` must outlive the result.
Advice AdviceToScore(const Scorer& scorer, const std::string& path);

// Profiles the first rows of a stream with the text of their cells. The
// stream's own batches have only hashes, so this parses those rows a second
// time.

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

#endif  // FTRL_TRAINER_PROFILE_ADVISOR_H_
