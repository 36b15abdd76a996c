// One of several models that learn the same rows, a round at a time.

#ifndef FTRL_TRAINER_TUNE_CONTESTANT_H_
#define FTRL_TRAINER_TUNE_CONTESTANT_H_

#include <cstdint>

#include "trainer/learn/learner.h"
#include "trainer/learn/sampling.h"
#include "trainer/metrics/metrics.h"
#include "trainer/stream/batch.h"

namespace ftrl {

// Rows of one pass, as they are to be learned.
class Round {
 public:
  // `number` counts the rows that were learned before these.
  void Add(const Batch& batch, RowRange range, const Sampling& sampling,
           uint64_t number);
  void Clear();
  RowRange all() const { return {0, rows.size()}; }

  Buffer<Row> rows;
  Buffer<Timestamp> times;  // If the batches have them.
  SlotRows features;
  bool is_measured = true;

 private:
  Buffer<Row> sampled_;
  SlotRows kept_;
};

struct Contestant {
  Contestant(Model start, const Sampling& sampling)
      : model(std::move(start)),
        learner(model),
        metrics(sampling.negative_weight()),
        timeline(sampling.negative_weight()) {}

  // The round's features are sealed. If it is measured, it goes into `metrics`
  // and `timeline`.
  void Learn(const Round& round, const Sampling& sampling);

  Model model;
  Learner learner;
  Buffer<Margin> margins;
  Metrics metrics;
  Timeline timeline;
  ModelFooter footer;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_CONTESTANT_H_
